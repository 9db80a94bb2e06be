"""Encoded audio that arrives in pieces of any size, decoded as far as it has come."""

import queue
import threading
from collections.abc import Iterator
from contextlib import suppress

import av

from switchscribe.core.audio import Block
from switchscribe.core.errors import InputError, first_line
from switchscribe.core.pcm import PcmFormat
from switchscribe.devices.conversion import APART, Run, format_of
from switchscribe.devices.file import SEALED

SAMPLE_BYTES = {"pcm_s16le": 2, "pcm_f32le": 4, "pcm_mulaw": 1, "pcm_alaw": 1}
CONTAINERS = b"OggS", b"\x1a\x45\xdf\xa3"  # the second is Matroska's and WebM's
PROMPTLY = {"probesize": "32", "analyzeduration": "1", "formatprobesize": "65536"}
FRAMES_AHEAD = 256


class Packets:
    """Without a codec, a container tells what they hold. Close it after use."""

    def __init__(self, codec: str | None, format: PcmFormat, apart: bool = False) -> None:
        """If the channels are to stay `apart`, samples are (samples, channels)."""
        self._codec, self._format, self._apart = codec, format, apart
        self._decoder: _Bare | _Contained | None = None
        self._run: Run | None = None

    @property
    def may_wait(self) -> bool:
        """Whether a block can take longer than its decoding does."""
        return self._codec is None or isinstance(self._decoder, _Contained)

    def feed(self, data: bytes) -> Iterator[Block]:
        """Their starts mean nothing: each follows the last."""
        if self._decoder is None:
            contained = self._codec == "opus" and data.startswith(CONTAINERS)
            bare = self._codec and not contained and _Bare(self._codec, self._format)
            self._decoder = bare or _Contained()
        yield from self._converted(self._decoder.frames(data))
        yield from self._run.drain() if self._run else ()

    def flush(self, last: bool = False) -> Iterator[Block]:
        if last and self._decoder:
            yield from self._converted(self._decoder.frames(b""))
        run, self._run = self._run, None
        yield from run.finish() if run else ()

    def close(self) -> None:
        if isinstance(self._decoder, _Contained):
            self._decoder.close()

    def _converted(self, frames: Iterator[av.AudioFrame]) -> Iterator[Block]:
        try:
            for frame in frames:
                if self._run and self._run.format != format_of(frame):
                    yield from self.flush()
                if self._run is None:
                    channels = PcmFormat(frame.sample_rate, frame.layout.nb_channels).channels
                    self._run = Run(frame, 0, [""] * channels, APART if self._apart else None)
                yield from self._run.add(frame)
        except av.FFmpegError as error:
            cure = "; outside a container, it needs its encoding and sample rate" * (
                not self._codec
            )
            raise InputError(f"the audio cannot be decoded ({first_line(error)}){cure}") from error


class _Bare:
    def __init__(self, codec: str, format: PcmFormat) -> None:
        context = av.CodecContext.create(codec, "r")
        assert isinstance(context, av.AudioCodecContext)
        context.sample_rate, context.layout = format.sample_rate, f"{format.channels}c"
        self._context, self._rest = context, b""
        self._frame_bytes = SAMPLE_BYTES.get(codec, 0) * format.channels or 1

    def frames(self, data: bytes) -> Iterator[av.AudioFrame]:
        data = self._rest + data
        whole = len(data) - len(data) % self._frame_bytes
        self._rest = data[whole:]
        yield from self._context.decode(av.Packet(data[:whole])) if whole else ()


class _Contained:
    """FFmpeg asks for its bytes, so it gets a thread on which it can wait for them."""

    def __init__(self) -> None:
        self._given: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # None says that all that was given has been used.
        self._made: queue.Queue[av.AudioFrame | Exception | None] = queue.Queue(FRAMES_AHEAD)
        self._unread, self._over, self._closed = bytearray(), False, False
        threading.Thread(target=self._decode, daemon=True).start()
        self._made.get()

    def frames(self, data: bytes) -> Iterator[av.AudioFrame]:
        """No bytes mean the end."""
        self._given.put(data)
        while (made := self._made.get()) is not None:
            if isinstance(made, Exception):
                raise made
            yield made

    def close(self) -> None:
        self._over = self._closed = True
        self._given.put(b"")
        with suppress(queue.Empty):
            while True:
                self._made.get_nowait()

    def read(self, size: int) -> bytes:
        if not (self._unread or self._over):
            self._made.put(None)
            self._unread += self._given.get()
            self._over |= not self._unread
        part = bytes(self._unread[:size])
        del self._unread[:size]
        return part

    def _decode(self) -> None:
        options = SEALED | PROMPTLY | {"ignore_length": "1"}
        try:
            with av.open(self, "r", container_options=options, metadata_errors="replace") as file:
                if not file.streams.audio:
                    raise InputError("the stream holds no audio")
                for frame in file.decode(audio=0):
                    if self._closed:
                        return
                    self._made.put(frame)
            if self.read(1):
                raise InputError("more bytes came after the end of the audio's container")
            self._made.put(None)
        except Exception as error:
            self._made.put(error)
