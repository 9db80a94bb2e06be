"""Packages that only an extra installs."""

from importlib.util import find_spec

from switchscribe.core.errors import UsageError


def require(*modules: str, extra: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise UsageError(f"this needs {module}, which is not installed; {installing(extra)}")


def installing(extra: str) -> str:
    return f'in switchscribe\'s folder, run: pip install ".[{extra}]"'
