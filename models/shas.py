"""SHAS's classifier: whether each frame lies inside a segment that a person would have cut."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path, PosixPath
from pickle import UnpicklingError

import numpy as np
import torch
from torch import Tensor, nn

from switchscribe.core.audio import FRAME, Floats, Samples, to_samples
from switchscribe.core.errors import ModelError, first_line
from switchscribe.models.activity import on_frames

SPAN = to_samples(20)
FIELD = 400  # samples that wav2vec 2.0 hears for one frame
HEADS = 8


class _Head(nn.Module):
    """Its parts are named as in the published checkpoints."""

    def __init__(self, weights: dict[str, Tensor], depth: int) -> None:
        super().__init__()
        width = weights["classification_layer.weight"].shape[1]
        self.transformer: nn.Module = nn.Identity()
        if depth:
            inner = len(weights["transformer.layers.0.linear1.weight"])
            layer = nn.TransformerEncoderLayer(
                width, HEADS, inner, activation="gelu", batch_first=True, norm_first=True
            )
            self.transformer = nn.TransformerEncoder(layer, depth, enable_nested_tensor=False)
        self.layer_norm, self.classification_layer = nn.LayerNorm(width), nn.Linear(width, 1)
        self.load_state_dict(weights)

    def forward(self, hidden: Tensor) -> Tensor:
        logits: Tensor = self.classification_layer(self.layer_norm(self.transformer(hidden)))
        return logits[..., 0].sigmoid()


class Classifier:
    def __init__(self, checkpoint: Path, backbone: str | None, device: str) -> None:
        """`backbone` stands in for the wav2vec 2.0 model that the checkpoint names."""
        from transformers import Wav2Vec2Model
        from transformers.utils import logging

        head, name, kept = _read(checkpoint)
        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            network = Wav2Vec2Model.from_pretrained(backbone or name, dtype=torch.float32)
        except Exception as error:  # the hub's client lets its HTTP library's errors through
            raise ModelError(
                f"cannot load {backbone or name}, which {checkpoint} stands on "
                f"({first_line(error)}); give a folder that holds it as shas:backbone=FOLDER"
            ) from error
        if network.config.hidden_size != head.classification_layer.in_features:
            raise ModelError(f"{checkpoint} was not trained on {backbone or name}: widths differ")
        network.encoder.layers = network.encoder.layers[:kept]
        if network.config.do_stable_layer_norm:  # otherwise this norm comes before the layers
            network.encoder.layer_norm = nn.Identity()  # type: ignore[assignment]
        self._networks = nn.ModuleList([network, head]).to(device).eval()
        self._device = device

    @torch.inference_mode()
    def classify(self, windows: Sequence[Samples]) -> list[Floats]:
        """A probability for each frame of each window."""
        network, head = self._networks
        results = []
        for samples in windows:
            normal = (samples - samples.mean()) / (samples.std() + 1e-7)
            audio = torch.from_numpy(np.pad(normal, (0, max(FIELD - len(samples), 0))))
            hidden = network(audio[None].to(self._device)).last_hidden_state
            results.append(on_frames(head(hidden)[0].cpu().numpy(), FIELD / 2, FRAME, len(samples)))
        return results


def _read(checkpoint: Path) -> tuple[_Head, str, int]:
    """The head, the name of its backbone, and how many of that one's layers it uses."""
    try:
        with torch.serialization.safe_globals([Namespace, PosixPath]):
            stored = torch.load(checkpoint.expanduser(), "cpu", weights_only=True)
    except OSError as error:
        raise ModelError(f"cannot read {checkpoint}: {first_line(error)}") from error
    except (UnpicklingError, RuntimeError, EOFError, LookupError, ValueError) as error:
        message = "it is damaged, or holds more than weights and settings; such code is never run"
        raise ModelError(f"cannot load {checkpoint}: {message}") from error
    try:
        given = stored["args"]
        head = _Head(stored["state_dict"], given.classifier_n_transformer_layers)
        return head, str(given.model_name), int(given.wav2vec_keep_layers)
    except (AssertionError, AttributeError, LookupError, RuntimeError, TypeError) as error:
        raise ModelError(f"{checkpoint} is no checkpoint of SHAS: {first_line(error)}") from error
