"""Qwen2-Audio and Phi-4-multimodal, through transformers."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from switchscribe.core.audio import SAMPLE_RATE
from switchscribe.core.errors import ModelError
from switchscribe.models.backends.pretrained import network, quieten, setup_of
from switchscribe.models.backends.simple import (
    Mark,
    Simple,
    instruction_for,
    loading,
    transcript_in,
)
from switchscribe.models.cache import read_json
from switchscribe.models.catalogue import AUDIO_LLM_LANGUAGES
from switchscribe.models.recogniser import Can, Request
from switchscribe.models.whisper.kernels import Kernels


class _AudioLlm(Simple):
    can = Can.BEAM
    _model: Any
    _tokenizer: Any

    def __init__(self, name: str, kernels: Kernels) -> None:
        quieten()
        self.name, self.setup, self._kernels = name, setup_of(kernels), kernels

    @torch.inference_mode()
    def _hear(self, request: Request) -> tuple[str, Sequence[Mark]]:
        inputs = self._inputs(request).to(self._kernels.device, self._kernels.dtype)
        tokens = self._model.generate(
            **inputs,
            max_new_tokens=request.most_reply_tokens,
            do_sample=False,
            num_beams=request.beam,
            repetition_penalty=1.0,  # people do repeat themselves
        )
        new = tokens[0, inputs["input_ids"].shape[1] :]
        return transcript_in(self._tokenizer.decode(new, skip_special_tokens=True)), ()

    @abstractmethod
    def _inputs(self, request: Request) -> Any: ...


class Qwen2Audio(_AudioLlm):
    languages = AUDIO_LLM_LANGUAGES["qwen2-audio"]

    def __init__(self, name: str, folder: Path, kernels: Kernels) -> None:
        super().__init__(name, kernels)
        self._processor: Any = transformers.Qwen2AudioProcessor.from_pretrained(folder)
        self._tokenizer = self._processor.tokenizer
        self._model = network(transformers.Qwen2AudioForConditionalGeneration, folder, kernels)

    def _inputs(self, request: Request) -> Any:
        text = {"type": "text", "text": instruction_for(request.language)}
        chat = [{"role": "user", "content": [{"type": "audio", "audio_url": ""}, text]}]
        prompt = self._processor.apply_chat_template(chat, add_generation_prompt=True)
        return self._processor(
            text=[prompt], audio=[request.samples], sampling_rate=SAMPLE_RATE, return_tensors="pt"
        )


class Phi4Multimodal(_AudioLlm):
    """Its processor is left out, since that needs torchvision for pictures."""

    languages = AUDIO_LLM_LANGUAGES["phi-4-multimodal"]

    def __init__(self, name: str, folder: Path, kernels: Kernels) -> None:
        super().__init__(name, kernels)
        if not (adapter := folder / "speech-lora").is_dir():
            raise ModelError(f"{folder} lacks speech-lora, without which it hardly transcribes")
        self._features: Any = transformers.Phi4MultimodalFeatureExtractor.from_pretrained(folder)
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self._model = network(transformers.Phi4MultimodalForCausalLM, folder, kernels)
        self._model.load_adapter(str(adapter), "speech", device_map={"": kernels.device.type})
        self._model.set_adapter("speech")

    def _inputs(self, request: Request) -> Any:
        inputs = self._features([request.samples], SAMPLE_RATE, return_tensors="pt")
        audio = self._tokenizer.convert_ids_to_tokens(
            self._model.config.audio_config.audio_token_id
        )
        heard = audio * int(inputs["audio_embed_sizes"][0])
        prompt = f"<|user|>{heard}{instruction_for(request.language)}<|end|><|assistant|>"
        inputs.update(self._tokenizer([prompt], return_tensors="pt", return_token_type_ids=False))
        return inputs


def load_audio_llm(name: str, folder: Path, kernels: Kernels) -> Simple:
    kinds = {"qwen2_audio": Qwen2Audio, "phi4_multimodal": Phi4Multimodal}
    with loading(folder):
        if not (kind := kinds.get(read_json(folder / "config.json")["model_type"])):
            raise ModelError(
                f"{folder} needs its own code to be run, which is never done here; "
                "use -m phi-4-multimodal, or serve it with vLLM"
            )
        return kind(name, folder, kernels)
