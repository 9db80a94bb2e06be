"""Several recognisers as one, each for its own languages."""

from collections.abc import Mapping, Sequence

from switchscribe.models.recogniser import Recogniser


class Routed:
    def __init__(
        self, name: str, routes: Mapping[str, Recogniser], rest: Recogniser | None
    ) -> None:
        self.by_language = dict.fromkeys(rest.languages, rest) if rest else {}
        self.by_language |= routes
        members = list(dict.fromkeys([*routes.values(), *filter(None, [rest])]))
        self.name, self.setup = name, "; ".join(dict.fromkeys(own.setup for own in members))
        self.languages: Sequence[str] = sorted(self.by_language)
        self.batch_size = max(own.batch_size for own in members)
