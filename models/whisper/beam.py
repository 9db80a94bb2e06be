"""Beam search over one window. The hypothesis with the best mean log-probability wins."""

from dataclasses import dataclass

import torch
from torch import Tensor

from switchscribe.models.scheduler import give_way
from switchscribe.models.whisper.audio_cache import attend
from switchscribe.models.whisper.checkpoint import Checkpoint
from switchscribe.models.whisper.kernels import Kernels
from switchscribe.models.whisper.loops import loop_start
from switchscribe.models.whisper.network import Decoder
from switchscribe.models.whisper.rules import Rules, Style
from switchscribe.models.whisper.search import Opening
from switchscribe.models.whisper.vocabulary import Vocabulary


@dataclass(frozen=True)
class Hypothesis:
    tokens: tuple[int, ...] = ()  # after the prompt, and without the end token
    log_probabilities: tuple[float, ...] = ()  # with the end token's, once that has come

    @property
    def merit(self) -> float:
        return sum(self.log_probabilities) / max(len(self.log_probabilities), 1)


class BeamSearch:
    def __init__(
        self, checkpoint: Checkpoint, vocabulary: Vocabulary, decoder: Decoder, kernels: Kernels
    ) -> None:
        self._checkpoint, self._vocabulary = checkpoint, vocabulary
        self._decoder, self._kernels = decoder, kernels
        self._rules = Rules(checkpoint, vocabulary, kernels.device)

    def best(
        self, encoded: Tensor, bias: Tensor | None, opening: Opening, width: int
    ) -> Hypothesis:
        """`encoded` is (1, frames, width). The search ends when `width` hypotheses have."""
        end, prompt = self._vocabulary.end, list(opening.prompt)
        steps = _Steps(self._decoder, self._kernels, self._checkpoint, encoded, bias)
        room = self._checkpoint.max_tokens - 2 - len(prompt)
        alive, finished, fed = [Hypothesis()], [], [prompt]
        for _ in range(min(opening.most or room, room)):
            give_way()
            scores = self._scores(steps.logits(fed), alive, opening)
            totals = scores + scores.new_tensor([[sum(own.log_probabilities)] for own in alive])
            places = totals.flatten().topk(2 * width).indices
            leading, parents, children = places[:width].tolist(), [], []
            for place, score in zip(
                places.tolist(), scores.flatten()[places].tolist(), strict=True
            ):
                row, token = divmod(place, scores.shape[1])
                likelihoods = (*alive[row].log_probabilities, score)
                if token == end:  # an unlikely one would fill the list, and stop the search early
                    finished += [Hypothesis(alive[row].tokens, likelihoods)] * (place in leading)
                elif score > -torch.inf:
                    parents.append(row)
                    children.append(Hypothesis((*alive[row].tokens, token), likelihoods))
                if len(children) == width:
                    break
            if len(finished) >= width or not children:
                return max(finished, key=lambda own: own.merit)
            alive, fed = children, [[own.tokens[-1]] for own in children]
            steps.keep(parents)
            if not opening.may_loop and (loop := loop_start(alive[0].tokens, end)) is not None:
                alive = [Hypothesis(alive[0].tokens[:loop], alive[0].log_probabilities[:loop])]
                break
        return max([*finished, *alive], key=lambda own: own.merit)

    def _scores(self, logits: Tensor, alive: list[Hypothesis], opening: Opening) -> Tensor:
        prompt = opening.prompt
        style = prompt[-1] != self._vocabulary.no_timestamps, opening.mixed
        zero, device = self._vocabulary.first_timestamp, logits.device
        return self._rules.allowed(
            logits,
            torch.tensor([len(own.tokens) for own in alive], device=device),
            torch.tensor([[0, *prompt, *own.tokens][-2:] for own in alive], device=device),
            torch.tensor([max((zero - 1, *own.tokens)) - zero for own in alive], device=device),
            Style(*(torch.full((len(alive),), own, device=device) for own in style)),
        )


class _Steps:
    """The decoder with a cache for each hypothesis. All share the keys and values of the audio."""

    def __init__(
        self,
        decoder: Decoder,
        kernels: Kernels,
        checkpoint: Checkpoint,
        encoded: Tensor,
        bias: Tensor | None,
    ) -> None:
        self._decoder, self._kernels = decoder, kernels
        self._bias = None if bias is None else bias.to(kernels.device, kernels.dtype)[None]
        pairs = (decoder.audio_keys_values(n, encoded) for n in range(checkpoint.decoder_layers))
        self._cache = kernels.audio_cache
        stowed = (self._cache.stowed(key, value, encoded.shape[1]) for key, value in pairs)
        self._audio = [(keys.contiguous(), values.contiguous()) for keys, values in stowed]
        self._text: dict[int, Tensor] = {}  # by layer: (2, rows, heads, tokens, 64)
        self._length = 0

    def logits(self, tokens: list[list[int]]) -> Tensor:
        """For what follows these, which go on from those before."""
        fed = torch.tensor(tokens, device=self._kernels.device)
        slots = torch.arange(self._length + fed.shape[1], device=fed.device)
        positions, self._length = slots[self._length :], len(slots)
        mask = torch.where(slots > positions[:, None], -torch.inf, 0).to(self._kernels.dtype)

        def own(layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
            earlier = [self._text[layer]] if layer in self._text else []
            cache = self._text[layer] = torch.cat([*earlier, torch.stack([key, value])], 3)
            return attend(query, cache[0], cache[1], mask)

        def cross(layer: int, query: Tensor) -> Tensor:
            abreast = query.transpose(0, 1).flatten(1, 2)[None]
            heard = self._cache.attend(abreast, *self._audio[layer], self._bias)
            return torch.unflatten(heard[0], 1, fed.shape).transpose(0, 1)

        return self._decoder.logits(self._decoder(fed, positions.expand_as(fed), own, cross)[:, -1])

    def keep(self, rows: list[int]) -> None:
        self._text = {layer: cache[:, rows] for layer, cache in self._text.items()}
