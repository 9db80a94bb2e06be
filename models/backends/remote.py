"""Recognisers on a server: OpenAI's transcription endpoint, or chat completions as in vLLM."""

import re
import secrets
from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from io import BytesIO
from urllib.parse import urlsplit

import numpy as np
import soundfile

from switchscribe.core.audio import SAMPLE_RATE, Samples, to_samples
from switchscribe.core.errors import UsageError
from switchscribe.core.languages import CODES
from switchscribe.core.segments import Word
from switchscribe.models.backends.simple import Mark, Simple, instruction_for, transcript_in
from switchscribe.models.catalogue import AUDIO_LLM_LANGUAGES, REMOTE
from switchscribe.models.endpoint import AT_ONCE, CHAT, Endpoint, EndpointError
from switchscribe.models.recogniser import Can, Request

TRANSCRIPTIONS = "/audio/transcriptions"
ANSWER_S = 60
WITH_TIMES = {"response_format": "verbose_json", "timestamp_granularities[]": "word"}


class Remote(Simple):
    """`name` is MODEL@URL. Making it sends a second of silence, to find a wrong address or key."""

    can = Can.PROMPT
    batch_size = 2 * AT_ONCE

    def __init__(self, name: str, routed: Sequence[str] = ()) -> None:
        found = REMOTE.fullmatch(name)
        assert found
        self._model, url = found["model"], found["url"]
        self._chats = url.rstrip("/").endswith(CHAT)
        route = CHAT if self._chats else TRANSCRIPTIONS
        self._endpoint = Endpoint(url, route, key_variable_for(url), "transcribe", ANSWER_S)
        if not self._model:
            raise UsageError(f"name the model at {self._endpoint.host}, as in -m MODEL@URL")
        self.name, self.setup = name, f"remote, audio is sent to {self._endpoint.host}"
        known = (own for key, own in AUDIO_LLM_LANGUAGES.items() if key in self._model.lower())
        self.languages = next(known, sorted(CODES))
        # Live work has threads of its own, or it would wait behind a whole file.
        self._threads: dict[bool, ThreadPoolExecutor] = defaultdict(
            lambda: ThreadPoolExecutor(AT_ONCE, "switchscribe-remote")
        )
        self._options = WITH_TIMES
        silence = Request(np.zeros(SAMPLE_RATE, np.float32), next(iter(routed), "en"))
        try:
            self._hear(silence)
        except EndpointError as error:
            if self._chats or error.status not in (400, 422):
                raise
            self._options = {"response_format": "json"}  # not every model has word times
            self._hear(silence)

    def submit(self, request: Request, live: bool) -> Future[list[Word]]:
        return self._threads[live].submit(self.words_of, request)

    def _hear(self, request: Request) -> tuple[str, Sequence[Mark]]:
        audio = _wav(request.samples)
        if not self._chats:
            return self._transcribe(request, audio)
        sound = {"data": b64encode(audio).decode(), "format": "wav"}
        content = [
            {"type": "input_audio", "input_audio": sound},
            {"type": "text", "text": instruction_for(request.language)},
        ]
        messages, most = [{"role": "user", "content": content}], request.most_reply_tokens
        reply = self._endpoint.chat(self._model, messages, temperature=0, max_tokens=most)
        return transcript_in(reply), ()

    def _transcribe(self, request: Request, audio: bytes) -> tuple[str, Sequence[Mark]]:
        fields = {"model": self._model, "language": request.language, "temperature": "0"}
        fields |= self._options | ({"prompt": request.prompt} if request.prompt else {})
        answer = self._endpoint.post(*_form(fields, audio))
        try:
            marks = [
                Mark(
                    to_samples(float(own["start"])), to_samples(float(own["end"])), own["word"] + ""
                )
                for own in answer.get("words") or ()
            ]
            return answer["text"].encode(errors="replace").decode(), marks
        except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
            raise self._endpoint.failure("its answer is no transcription") from None


def key_variable_for(url: str) -> str:
    """One for each host, so that no server gets another's key."""
    try:
        host = urlsplit(url).hostname or ""
    except ValueError:
        host = ""
    if host == "api.openai.com" and url.lower().startswith("https"):
        return "OPENAI_API_KEY"
    return "SWITCHSCRIBE_KEY_" + re.sub(r"[^A-Z0-9]", "_", host.upper())


def _wav(samples: Samples) -> bytes:
    soundfile.write(file := BytesIO(), samples.clip(-1, 1), SAMPLE_RATE, "PCM_16", format="WAV")
    return file.getvalue()


def _form(fields: dict[str, str], audio: bytes) -> tuple[bytes, str]:
    """The body, and its type."""
    boundary = secrets.token_hex(16)
    opening = f"--{boundary}\r\nContent-Disposition: form-data; name="
    head = "".join(f'{opening}"{name}"\r\n\r\n{value}\r\n' for name, value in fields.items())
    head += f'{opening}"file"; filename="audio.wav"\r\nContent-Type: audio/wav\r\n\r\n'
    body = head.encode() + audio + f"\r\n--{boundary}--\r\n".encode()
    return body, f"multipart/form-data; boundary={boundary}"
