"""Variables kept in files, for the command line. Numbers keep the digits that they were written with."""

from typing import Any

from tersely._errors import InputError
from tersely.content import NUMBER, JsonParser, Number, dump
from tersely.prompts._problems import Place
from tersely.prompts._yaml import load_yaml


def read_variables(text: str, name: str) -> dict[str, str]:
    """Read a JSON or YAML mapping of names to values."""
    return _as_text(_load(text, name), name)


def sidecar_variables(text: str, name: str) -> dict[str, str]:
    """The variables of the first case in a `.test.yaml` file."""
    match _load(text, name):
        case {"cases": [{"variables": variables}, *_]}:
            return _as_text(variables, name)
    return {}


def _load(text: str, name: str) -> Any:
    suffix = name.lower().rpartition(".")[2]
    if suffix in ("yaml", "yml") or (suffix != "json" and not text.lstrip().startswith("{")):
        return load_yaml(text, Place(name, 1), number=_as_written)[0]
    try:
        return JsonParser().parse(text)
    except ValueError as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from None


def _as_written(number: str) -> str:
    return Number(number) if NUMBER.fullmatch(number) else number


def _as_text(data: Any, name: str) -> dict[str, str]:
    if not isinstance(data, dict):
        raise InputError(f"{name} must hold a mapping of variable names to values.")
    return {
        str(key): str(value) if isinstance(value, str) else dump(value, comma=", ", colon=": ")
        for key, value in data.items()
        if value is not None
    }
