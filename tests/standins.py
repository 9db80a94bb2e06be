"""Tiny recognisers with random weights for the real libraries, and a server for remote ones."""

import json
import string
import threading
import time
from base64 import b64decode
from contextlib import contextmanager
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from types import SimpleNamespace

import soundfile
import torch
from safetensors.torch import save_file

from switchscribe.core.segments import join_words, plain
from switchscribe.models.hub import model_folder
from switchscribe.models.recogniser import Request

SMALL = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
PIECES = ["<blank>", "<s>", "</s>", "▁the", "▁plan", "ning", "我", "们", "好", "▁go", "会", "<unk>"]


def mms(folder):
    """With an alphabet and an adapter for each of two languages."""
    import transformers

    torch.manual_seed(0)
    alphabets = {"eng": string.ascii_lowercase[:8], "deu": "äöüß"}
    vocabularies = {
        key: {own: n for n, own in enumerate(["<pad>", "<s>", "</s>", "<unk>", "|", *letters])}
        for key, letters in alphabets.items()
    }
    (folder / "vocab.json").write_text(json.dumps(vocabularies))
    transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json", target_lang="eng").save_pretrained(
        folder
    )
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    for key in ("deu", "eng"):
        config = transformers.Wav2Vec2Config(
            vocab_size=len(vocabularies[key]),
            num_hidden_layers=1,
            conv_dim=[8] * 7,
            do_stable_layer_norm=True,
            adapter_attn_dim=4,
            **SMALL,
        )
        model = transformers.Wav2Vec2ForCTC(config)
        adapter = {name: own.detach() for name, own in model._get_adapters().items()}
        save_file(adapter, folder / f"adapter.{key}.safetensors")
    model.save_pretrained(folder)
    return folder


class _Sherpa(torch.nn.Module):
    """One attention layer, between the inputs and outputs of the family."""

    def __init__(self, family):
        super().__init__()
        self.family, width = family, 80 if family == "wenet_ctc" else 560
        self.embed, self.out = torch.nn.Linear(width, 16), torch.nn.Linear(16, len(PIECES))
        self.told = torch.nn.Embedding(16, 16)

    def forward(self, x, lengths, language=None, normalising=None):
        x = self.embed(x - x.mean(1, keepdim=True))
        if self.family == "sense_voice_ctc":
            told = self.told(
                torch.stack([language, lengths * 0, lengths * 0, normalising], 1).long()
            )
            x = torch.cat([told, x], 1)
        logits = self.out(x + (x @ x.transpose(1, 2) / 16).softmax(-1) @ x)
        if self.family == "wenet_ctc":
            return logits[:, ::4].log_softmax(-1), (lengths // 4).long()
        if self.family == "paraformer":
            return logits[:, ::4] - 99 * (torch.arange(len(PIECES)) < 3), (lengths // 4).int()
        return logits


def sherpa(folder, family):
    import onnx

    torch.manual_seed(0)
    wenet, sense = family == "wenet_ctc", family == "sense_voice_ctc"
    inputs = {"x": torch.zeros(1, 40, 80 if wenet else 560), "lengths": torch.tensor([40])}
    inputs["lengths"] = inputs["lengths"] if wenet else inputs["lengths"].int()
    inputs |= {name: torch.zeros(1).int() for name in ("language", "text_norm") * sense}
    path, axes = folder / "model.int8.onnx", {"x": {1: "frames"}}
    torch.onnx.export(
        _Sherpa(family),
        (*inputs.values(),),
        path,
        input_names=[*inputs],
        dynamic_axes=axes,
        dynamo=False,
    )
    stated = {"model_type": family, "vocab_size": len(PIECES), "subsampling_factor": 4}
    if not wenet:
        stated |= {"lfr_window_size": 7, "lfr_window_shift": 6, "normalize_samples": 0}
        stated |= {"neg_mean": ",".join(["-8"] * 560), "inv_stddev": ",".join(["1"] * 560)}
    if sense:
        stated |= {"with_itn": 14, "without_itn": 15}
        stated |= {
            f"lang_{own}": n for n, own in enumerate(("auto", "zh", "en", "yue", "ja", "ko"))
        }
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {key: str(own) for key, own in stated.items()})
    onnx.save(model, path)
    pieces = [own.strip("▁") for own in PIECES] if family == "paraformer" else PIECES
    (folder / "tokens.txt").write_text(
        "".join(f"{own} {n}\n" for n, own in enumerate(pieces)), "utf-8"
    )
    return folder


def _tokenizer(*special):
    import transformers

    file = str(model_folder("tiny") / "tokenizer.json")
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=file, eos_token="<|endoftext|>")
    tokenizer.add_tokens(list(special), special_tokens=True)
    return tokenizer


def qwen2_audio(folder):
    import transformers

    torch.manual_seed(0)
    tokenizer = _tokenizer(
        "<|AUDIO|>", "<|audio_bos|>", "<|audio_eos|>", "<|im_start|>", "<|im_end|>"
    )
    transformers.Qwen2AudioProcessor(
        transformers.WhisperFeatureExtractor(128), tokenizer
    ).save_pretrained(folder)
    hearing = {
        "d_model": 16,
        "encoder_layers": 1,
        "encoder_attention_heads": 1,
        "encoder_ffn_dim": 16,
    }
    writing = {"vocab_size": len(tokenizer), "num_hidden_layers": 1, "num_key_value_heads": 1}
    config = transformers.Qwen2AudioConfig(
        audio_config=hearing,
        text_config={"model_type": "qwen2", **writing, **SMALL},
        audio_token_index=tokenizer.convert_tokens_to_ids("<|AUDIO|>"),
    )
    transformers.Qwen2AudioForConditionalGeneration(config).save_pretrained(folder)
    return folder


def phi4_multimodal(folder):
    import peft
    import transformers

    torch.manual_seed(0)
    tokenizer = _tokenizer("<|audio|>", "<|image|>", "<|user|>", "<|end|>", "<|assistant|>")
    audio, image = tokenizer.convert_tokens_to_ids(["<|audio|>", "<|image|>"])
    tokenizer.save_pretrained(folder)
    transformers.Phi4MultimodalFeatureExtractor().save_pretrained(folder)
    widths = "ext_pw_out_channel", "depthwise_separable_out_channel", "nemo_conv_channels"
    config = transformers.Phi4MultimodalConfig(
        vocab_size=len(tokenizer),
        num_hidden_layers=1,
        num_key_value_heads=1,
        vision_config={"num_hidden_layers": 1, "image_token_id": image, **SMALL},
        audio_config={
            "num_blocks": 1,
            "audio_token_id": audio,
            **dict.fromkeys(widths, 32),
            **SMALL,
        },
        **dict.fromkeys(("pad_token_id", "bos_token_id", "eos_token_id"), tokenizer.eos_token_id),
        **SMALL,
    )
    model = transformers.Phi4MultimodalForCausalLM(config)
    model.save_pretrained(folder)
    adapters = peft.LoraConfig(r=2, target_modules=["qkv_proj"], init_lora_weights=False)
    peft.get_peft_model(model, adapters).save_pretrained(folder / "speech-lora")
    return folder


@contextmanager
def remote(whisper, fault=lambda count, fields: None):
    """OpenAI's two routes, with a real Whisper behind them. `fault` may give a status to answer."""
    seen, hearing = SimpleNamespace(requests=[], at_once=0, most_at_once=0), threading.Lock()

    def heard(audio, language):
        samples, rate = soundfile.read(BytesIO(audio), dtype="float32")
        assert rate == 16_000
        with hearing:
            return whisper.recognise([Request(samples, language, brief=True)])[0]

    def answer(fields):
        if "messages" in fields:
            sound, text = fields["messages"][0]["content"]
            language = "de" if "German" in text["text"] else "en"
            said = join_words(heard(b64decode(sound["input_audio"]["data"]), language))
            content = f"The original content of this audio is: '{said}'"
            return {"choices": [{"message": {"content": content}}]}
        words = heard(fields["file"], fields["language"].decode())
        times = [{"word": plain(own.text), "start": own.start, "end": own.end} for own in words]
        verbose = fields["response_format"] == b"verbose_json"
        return {"text": join_words(words), **({"words": times} if verbose else {})}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body, kind = (
                self.rfile.read(int(self.headers["Content-Length"])),
                self.headers["Content-Type"],
            )
            if self.path.endswith("/chat/completions"):
                fields = json.loads(body)
            else:
                parts = message_from_bytes(
                    f"Content-Type: {kind}\r\n\r\n".encode() + body
                ).get_payload()
                names = (own.get_param("name", header="Content-Disposition") for own in parts)
                fields = dict(
                    zip(names, (own.get_payload(decode=True) for own in parts), strict=True)
                )
            seen.requests.append((self.path, self.headers["Authorization"], fields))
            seen.at_once += 1
            seen.most_at_once = max(seen.most_at_once, seen.at_once)
            status = fault(len(seen.requests), fields) or 200
            time.sleep(0.02)
            reply = answer(fields) if status == 200 else {"error": self.headers["Authorization"]}
            seen.at_once -= 1
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        seen.url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield seen
        finally:
            server.shutdown()
