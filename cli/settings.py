"""One TOML file for the options that people would otherwise type each time."""

import inspect
import json
import os
import tomllib
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_config_path
from typer import Context, Option

from switchscribe.core.errors import UsageError, first_line
from switchscribe.models.catalogue import JOINT, ROUTE

COMMANDS = "transcribe", "listen", "serve"  # whose options are keys, and which may have a table
ONE_OFF = {"files", "overwrite", "segments", "tracks", "fuse", "replay", "title", "settings"}
ELSEWHERE = {"token": "SWITCHSCRIBE_TOKEN", "data": "SWITCHSCRIBE_DATA"}
PATHS = {"terms", "output", "speaker_model", "cert", "key"}
MAYBE_PATHS = {"model", "refine_model", "language_model", "profile", "segmenter"}
# What the file says of these gives way where the first is in force.
NOT_WITH = {
    "replay": {"input", "profile", "room"},
    "segments": {"segmenter"},
    "fuse": {"profile", "audio_track"},
    "tracks": {"audio_track"},
    "decoding": {"terms", "verbatim"},
    "room": {"translate"},
    "server": {
        *("model", "refine", "refine_model", "keep_audio", "keep_days", "segmenter"),
        *("speaker_model", "language_model", "backend", "device", "precision"),
        *("translate_url", "translate_model"),
    },
}


def settled(command: Callable[..., None]) -> Callable[..., None]:
    """Gives it --settings, whose file has the defaults of its other options."""
    signature = inspect.signature(command)

    @wraps(command)
    def run(context: Context, settings: Path | None, **given: Any) -> None:
        def is_from(name: str, source: str) -> bool:
            return getattr(context.get_parameter_source(name), "name", None) == source

        def drop(names: Iterable[str]) -> None:
            stored = (own for own in names if is_from(own, "DEFAULT_MAP"))
            given.update({own: signature.parameters[own].default for own in stored})

        def is_set(name: str) -> bool:
            return name in given and given[name] != signature.parameters[name].default

        for name, others in NOT_WITH.items():
            if any(is_from(own, "COMMANDLINE") and is_set(own) for own in others):
                drop([name, *["room"] * (name == "server")])
            if is_set(name) and (is_from(name, "COMMANDLINE") or name in ("server", "room")):
                drop(others)
        if is_from("model", "COMMANDLINE") or given.get("names"):
            drop(["also"])
        if is_from("terms", "COMMANDLINE") and given["terms"] == Path():  # as --terms ""
            given["terms"] = None
        command(**given)

    option = Option(
        metavar="FILE",
        envvar="SWITCHSCRIBE_SETTINGS",
        is_eager=True,
        readable=False,
        callback=_take_defaults,
        help="A TOML file of options, instead of settings.toml in your user's settings folder.",
    )
    keyword = inspect.Parameter.KEYWORD_ONLY
    added = [
        inspect.Parameter("context", keyword, annotation=Context),
        inspect.Parameter(
            "settings", keyword, default=None, annotation=Annotated[Path | None, option]
        ),
    ]
    shown = [*signature.parameters.values(), *added]
    run.__signature__ = signature.replace(parameters=shown)  # type: ignore[attr-defined]
    run.__annotations__ = {own.name: own.annotation for own in shown}
    return run


def _take_defaults(context: Context, given: Path | None) -> Path | None:
    """None is looked for in the working folder, where a stranger's could send the audio away."""
    path = Path(given or user_config_path("switchscribe") / "settings.toml").expanduser()
    if not (given or os.path.exists(path)):
        return None
    commands = context.find_root().command.commands  # type: ignore[attr-defined]
    options = {name: {own.name: own for own in commands[name].params} for name in COMMANDS}
    table = _read(path)
    tables = {name: table.pop(name) for name in COMMANDS if isinstance(table.get(name), dict)}
    every = {key: option for own in options.values() for key, option in own.items()}
    common = _checked(table, every, path)
    own = {name: _checked(tables[name], options[name], path, name) for name in tables}
    chosen = _with_routes(common | own.get(str(context.info_name), {}))
    context.default_map = chosen
    if context.info_name == "pull":  # it fetches what any command would load
        each = (_with_routes(common | table) for table in own.values())
        models = (table.get(key) for table in each for key in ("model", "refine_model"))
        chosen["also"] = [JOINT.join(named) for named in models if named]
    if used := sorted(
        own.name
        for own in context.command.params
        if chosen.get(own.name) is not None and not getattr(own, "hidden", False)
    ):
        from switchscribe.cli.terminal import say

        say(f"settings: {', '.join(map(str, used)).replace('_', '-')} from {path}")
    return path


def _with_routes(table: dict[str, Any]) -> dict[str, Any]:
    models = [*table.get("routes", []), *table.get("model", [])]
    return table | ({"model": models} if models else {})


def _read(path: Path) -> dict[str, Any]:
    try:
        stored = path.read_bytes()
        return tomllib.loads(stored.decode(json.detect_encoding(stored)))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {first_line(error)}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8; save it as that") from error
    except tomllib.TOMLDecodeError as error:
        cure = """text needs quotes, as in model = "small", and a Windows path single ones"""
        raise UsageError(f"{path} is not TOML: {error}; {cure}") from error


def _checked(
    table: dict[str, Any], options: dict[str, Any], path: Path, name: str = ""
) -> dict[str, Any]:
    """By the options' own names, and as they would be typed."""
    flags = {
        next(flag for flag in own.opts if flag[:2] == "--")[2:]: own
        for key, own in options.items()
        if key not in ONE_OFF and key not in ELSEWHERE
    }
    found: dict[str, Any] = {}
    for typed, value in table.items():
        key, where = typed.replace("_", "-"), f"{path}: {name + '.' * bool(name)}{typed}"
        if key == "routes":
            if not (
                isinstance(value, dict) and all(isinstance(own, str) for own in value.values())
            ):
                raise UsageError(f'{where} must be a table with lines such as zh = "sensevoice"')
            if strays := [own for own in value if own.replace("_", "-") in flags]:
                raise UsageError(f"{where} holds {strays[0]}; move that line above [routes]")
            found[key] = [_located(f"{code}={own}", path) for code, own in value.items()]
        elif key in flags:
            found[flags[key].name] = _value(value, flags[key], path, where)
        else:
            raise UsageError(f"{where} is no setting; {_cure(key, [*flags, 'routes', *COMMANDS])}")
    return found


def _cure(key: str, known: list[str]) -> str:
    if key in ELSEWHERE:
        return f"set {ELSEWHERE[key]} instead"
    if key in ONE_OFF:
        return "it is for one run, so give it on the command line"
    close = get_close_matches(key.lower(), known, 1)
    return f"did you mean {close[0]}?" if close else "the keys are the options' long names"


def _value(value: Any, option: Any, path: Path, where: str) -> Any:
    if option.is_flag != isinstance(value, bool):
        wanted = "true or false" if option.is_flag else "text or a number"
        raise UsageError(f"{where} must be {wanted}")
    if option.is_flag:
        return value
    values = value if isinstance(value, list) and option.multiple else [value]
    if not all(isinstance(own, str | int | float) for own in values):
        raise UsageError(
            f"{where} must be text or a number{', or a list of those' * option.multiple}"
        )
    texts = list(map(str, values))
    if option.name in PATHS:
        texts = [str(path.parent / Path(own).expanduser()) for own in texts]
    elif option.name in MAYBE_PATHS:
        texts = [_located(own, path) for own in texts]
    return texts if option.multiple else texts[0]


def _located(text: str, path: Path) -> str:
    """A segmenter's file, and what begins with a dot, is a path from the file's own folder."""
    if ".py:" in text:
        return str(path.parent.absolute() / Path(text).expanduser())
    route = ROUTE.fullmatch(text)
    head, name = (f"{route[1]}=", route[2]) if route else ("", text)
    return head + (str(path.parent.absolute() / name) if name.startswith(".") else name)
