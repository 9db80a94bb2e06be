"""From a name with settings, such as `pause:max=20`, to a segmenter."""

import inspect
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import cache, partial
from importlib.machinery import SourceFileLoader
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from switchscribe.core.errors import InputError, UsageError
from switchscribe.core.segments import Segment
from switchscribe.segmenters.fixed import FixedSegmenter
from switchscribe.segmenters.function import OFFERED, FunctionSegmenter
from switchscribe.segmenters.language import LanguageSegmenter
from switchscribe.segmenters.oracle import OracleSegmenter
from switchscribe.segmenters.outside import Outside, blaming, describe_fault
from switchscribe.segmenters.pause import PauseSegmenter
from switchscribe.segmenters.protocol import Segmenter
from switchscribe.segmenters.pyannote import PyannoteSegmenter
from switchscribe.segmenters.shas import ShasSegmenter

BUILT_IN: dict[str, type[Segmenter]] = {
    "language": LanguageSegmenter,
    "pause": PauseSegmenter,
    "shas": ShasSegmenter,
    "pyannote": PyannoteSegmenter,
    "fixed": FixedSegmenter,
    "oracle": OracleSegmenter,
}
ENTRY_POINTS = "switchscribe.segmenters"
SPEC = re.compile(r"(?P<name>[^=]+?\.py:\w+|[^:]*)(?::(?P<settings>.*))?", re.DOTALL)

Choice = str | Segmenter | Callable[..., Any]


def name_of(choice: Choice) -> str:
    if isinstance(choice, str):
        return cast(re.Match[str], SPEC.fullmatch(choice))["name"].strip()
    return str(getattr(choice, "__name__", type(choice).__name__))


def segmenter_of(choice: Choice, reference: Sequence[Segment] = ()) -> Segmenter:
    """`reference` is for the oracle."""
    name = name_of(choice)
    found: Any = _find(name) if isinstance(choice, str) else choice
    typed = (
        _settings(choice.partition(name)[2].partition(":")[2]) if isinstance(choice, str) else {}
    )
    if isinstance(found, Segmenter):
        _converted(name, typed, [])
        return Outside(name, found)
    if not callable(found):
        raise UsageError(f"{name} is neither a function nor a switchscribe.Segmenter")
    settings = partial(_converted, name, typed, _parameters(found))
    if isinstance(found, type) and issubclass(found, Segmenter):
        make: Callable[..., Segmenter] = found
        leading = [reference] if found is OracleSegmenter else []
        with blaming(name):
            made = make(*leading, **settings())
        return made if found in BUILT_IN.values() else Outside(name, made)
    return FunctionSegmenter(name, cast(Callable[..., Any], found), settings())


def settings_of(spec: str) -> list[str]:
    """The names of those that it takes."""
    found = _find(name_of(spec))
    return [] if isinstance(found, Segmenter) else [own.name for own in _parameters(found)]


def file_of(spec: str) -> Path | None:
    """Where a segmenter that is not ours is written."""
    if (name := name_of(spec)).lower() in BUILT_IN:
        return None
    file = name.rpartition(":")[0] or sys.modules[_find(name).__module__].__file__
    return Path(file).expanduser() if file else None


def _parameters(found: Callable[..., Any]) -> list[inspect.Parameter]:
    parameters = list(inspect.signature(found).parameters.values())
    if isinstance(found, type) and issubclass(found, Segmenter):
        return parameters
    return [parameter for parameter in parameters[1:] if parameter.name not in OFFERED]


def _find(name: str) -> Any:
    if name.lower() in BUILT_IN:
        return BUILT_IN[name.lower()]
    file, _, attribute = name.rpartition(":")
    if file:
        if not (path := Path(file).expanduser().absolute()).is_file():
            raise InputError(f"there is no file {path}")
        if not hasattr(module := _module(path, path.read_bytes()), attribute):
            raise UsageError(f"{file} has nothing named {attribute}")
        return getattr(module, attribute)
    if name.endswith(".py"):
        raise UsageError(f"say which function of {name} is the segmenter, as in {name}:NAME")
    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        names = ", ".join([*BUILT_IN, *sorted(installed.names)])
        raise UsageError(f"unknown segmenter '{name}'; choose from {names}, or give FILE.py:NAME")
    try:
        return installed[name].load()
    except Exception as error:
        raise UsageError(f"cannot load the segmenter {name}: {describe_fault(error)}") from error


@cache
def _module(path: Path, source: bytes) -> ModuleType:
    module = ModuleType(name := f"_segmenter_{len(sys.modules)}")
    module.__file__, sys.modules[name] = str(path), module
    sys.path.append(str(path.parent))  # as a script can, it may import its neighbours
    try:
        exec(SourceFileLoader(name, str(path)).source_to_code(source, path), vars(module))
    except Exception as error:
        raise UsageError(f"cannot load {path}: {describe_fault(error)}") from error
    return module


def _settings(text: str) -> dict[str, str]:
    settings = {}
    for part in re.split(r"[,:](?=\s*\w+\s*=)", text) if text else ():
        key, sign, value = map(str.strip, part.partition("="))
        if not (sign and value) or key in settings:
            raise UsageError(f"'{text}' is no list of settings; write them as in max=20,min=0.5")
        settings[key] = value
    return settings


def _converted(
    name: str, typed: Mapping[str, str], parameters: Sequence[inspect.Parameter]
) -> dict[str, Any]:
    named = (p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    known = {parameter.name: parameter for parameter in named if parameter.name[0] != "_"}
    for key in typed.keys() - known.keys():
        close = get_close_matches(key, known, 1)
        cure = f"did you mean {close[0]}?" if close else f"it has {', '.join(known) or 'none'}"
        raise UsageError(f"the segmenter {name} has no setting '{key}'; {cure}")
    for key, parameter in known.items():
        if key not in typed and parameter.default is parameter.empty:
            raise UsageError(f"the segmenter {name} needs its {key}; write {name}:{key}=...")
    return {key: _value(name, known[key], text) for key, text in typed.items()}


def _value(name: str, parameter: inspect.Parameter, text: str) -> Any:
    """In the parameter's type. Without one, what looks like a number or a truth value is one."""
    from pydantic import PydanticUserError, TypeAdapter, ValidationError

    if parameter.annotation is parameter.empty or isinstance(parameter.annotation, str):
        for kind in () if isinstance(parameter.default, str) else (int, float, bool):
            with suppress(ValidationError):
                return TypeAdapter(kind).validate_strings(text)
        return text
    try:
        return TypeAdapter(parameter.annotation).validate_python(text)
    except PydanticUserError:
        raise UsageError(f"{name}'s {parameter.name} has a type that cannot be typed in") from None
    except ValidationError as error:
        expected = error.errors()[0]["msg"].removeprefix("Input ").partition(", unable")[0]
        raise UsageError(f"{name}'s {parameter.name} is '{text}', and {expected}") from None
