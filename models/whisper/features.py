"""The log-mel spectrogram that Whisper was trained on."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from switchscribe.core.audio import SAMPLE_RATE, Samples

FFT_SIZE = 400
HOP = 160


class Features:
    def __init__(self, mel_bins: int, device: torch.device) -> None:
        self._filters = torch.from_numpy(_mel_filters(mel_bins)).to(device, torch.float32)
        self._taper = torch.hann_window(FFT_SIZE, device=device)

    def __call__(self, batch: Sequence[Samples], window: int) -> Tensor:
        """(rows, mel bins, 10 ms steps), each row filled up with silence to `window` samples."""
        padded = np.stack([np.pad(samples, (0, window - len(samples))) for samples in batch])
        audio = torch.from_numpy(padded).to(self._taper)
        spectrum = torch.stft(audio, FFT_SIZE, HOP, window=self._taper, return_complex=True)
        power = (spectrum.real.square() + spectrum.imag.square())[..., :-1]
        level = (self._filters @ power).clamp_(min=1e-10).log10_()
        return (level.maximum(level.amax((1, 2), keepdim=True) - 8) + 4) / 4


def _mel_filters(count: int) -> np.typing.NDArray[np.float64]:
    """Triangles of equal area on Slaney's scale: linear to 1 kHz (15 mel), logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / step, count + 2)
    corners = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    hertz = np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE)
    triangles = [corners[index : index + 3] for index in range(count)]
    return np.stack([np.interp(hertz, t, [0, 2 / (t[2] - t[0]), 0]) for t in triangles])
