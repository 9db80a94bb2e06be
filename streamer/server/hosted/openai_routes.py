"""OpenAI's transcription API."""

import asyncio
import json
import re
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from pathlib import PureWindowsPath
from typing import NoReturn

from fastapi import APIRouter
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, StreamingResponse
from starlette.types import Receive, Scope, Send

from switchscribe.core.errors import BusyError, InputError, SwitchscribeError, UsageError
from switchscribe.core.segments import Segment
from switchscribe.devices.file import AudioFile
from switchscribe.files import transcribe_file
from switchscribe.meetings.host import Host
from switchscribe.server.conversation import departure
from switchscribe.server.hosted.openai_form import form_of
from switchscribe.server.hosted.openai_replies import Json, Reply
from switchscribe.server.refusals import ParameterError, Refusal
from switchscribe.settings import Settings
from switchscribe.transcript import Transcript
from switchscribe.waiting import in_thread, race

MODELS = (
    *("whisper-1", "gpt-transcribe", "gpt-4o-transcribe"),
    *("gpt-4o-mini-transcribe", "gpt-4o-transcribe-diarize"),
)
SNAPSHOT = re.compile(r"-\d{4}-\d\d-\d\d$")
MOST_REQUESTS = 256
FEWEST_AT_ONCE = 8  # so that a short clip seldom waits for the whole of a long recording
SIGN_OF_LIFE_S = 10
STREAM = {"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}  # or nginx holds it back


class OpenAiRoutes:
    def __init__(self, host: Host) -> None:
        self._host, self._started, self._requests = host, int(time.time()), 0
        self._turns = asyncio.Semaphore(max(host.refiner.recogniser.batch_size, FEWEST_AT_ONCE))
        self._names = dict.fromkeys([host.refiner.recogniser.name, *MODELS])
        self.router = router = APIRouter()
        router.get("/v1/models")(self.models)
        router.get("/v1/models/{name:path}")(self.model)
        router.add_route("/v1/audio/transcriptions", self, ["POST"])  # type: ignore[arg-type]
        router.api_route("/v1/audio/{other:path}", methods=["GET", "POST"], response_model=None)(
            _other
        )

    async def models(self) -> Json:
        return {"object": "list", "data": [await self.model(name) for name in self._names]}

    async def model(self, name: str) -> Json:
        """All names stand for the one that is served."""
        if name not in self._names and SNAPSHOT.sub("", name) not in MODELS:
            known = ", ".join(self._names)
            raise ParameterError("model", f"this server answers only to {known}", "not_found")
        return {"id": name, "object": "model", "created": self._started, "owned_by": "switchscribe"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Transcribes, for as long as the client waits."""
        if self._requests >= MOST_REQUESTS:
            raise BusyError(f"{MOST_REQUESTS} recordings are waiting already; try later")

        async def answer() -> None:
            if form.stream:
                async with aclosing(self._events(audio, settings, reply)) as events:
                    await StreamingResponse(events, headers=STREAM).stream_response(send)
                return
            body = await in_thread(reply.whole, await self._transcribe(audio, settings))
            kind = PlainTextResponse if isinstance(body, str) else JSONResponse
            await kind(body)(scope, receive, send)

        self._requests += 1
        try:
            async with form_of(Request(scope, receive)) as form:
                await self.model(form.model)
                settings, reply = await form.settings(self._host), Reply(form)
                name = PureWindowsPath(form.file.filename or "").name[-200:] or "the file"
                with await in_thread(AudioFile, form.file.file, name) as audio:
                    await race(answer(), departure(receive))
        finally:
            self._requests -= 1

    async def _transcribe(
        self,
        audio: AudioFile,
        settings: Settings,
        on_final: Callable[[Segment], object] = lambda segment: None,
    ) -> Transcript:
        """These replies have no place for a doubt, so a part must not pass for the whole."""
        choices = settings.languages, settings.labelling, settings.decoding
        async with self._turns:
            transcript = await transcribe_file(
                audio, self._host.refiner, settings.segmenter_for(""), *choices, on_final=on_final
            )
        if transcript.damage:
            raise InputError(f"{audio.name} is {transcript.damage}; stream=true gives the rest")
        if transcript.missing:
            raise BusyError(transcript.missing)
        return transcript

    async def _events(
        self, audio: AudioFile, settings: Settings, reply: Reply
    ) -> AsyncGenerator[str]:
        finals: asyncio.Queue[Segment | None] = asyncio.Queue()
        work = asyncio.create_task(self._transcribe(audio, settings, finals.put_nowait))
        work.add_done_callback(lambda _: finals.put_nowait(None))
        try:
            while True:
                try:
                    if not (final := await asyncio.wait_for(finals.get(), SIGN_OF_LIFE_S)):
                        break
                    yield "".join(map(_sent, reply.events(final)))
                except TimeoutError:
                    yield ": working\n\n"
            await work
            yield _sent(reply.done()) + "data: [DONE]\n\n"
        except SwitchscribeError as error:
            yield _sent(Refusal.of(error).for_openai)
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)


def _sent(event: Json) -> str:
    return f"data: {json.dumps(event)}\n\n"


async def _other() -> NoReturn:
    raise UsageError("of OpenAI's audio API, this server has only POST /v1/audio/transcriptions")
