"""Variables kept in files, for the command line."""

import json
from typing import Any

from tersely._errors import InputError
from tersely.prompts._problems import Place
from tersely.prompts._yaml import load_yaml


def read_variables(text: str, name: str) -> dict[str, Any]:
    """Read a JSON or YAML mapping of names to values."""
    if name.lower().endswith((".yaml", ".yml")) or not text.lstrip().startswith(("{", "[")):
        data = load_yaml(text, Place(name, 1))[0]
    else:
        try:
            data = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name} is not valid JSON: {error}.") from None
    if not isinstance(data, dict):
        raise InputError(f"{name} must hold a mapping of variable names to values.")
    return data


def sidecar_variables(text: str, name: str) -> dict[str, Any]:
    """The variables of the first case in a `.test.yaml` file."""
    match read_variables(text, name):
        case {"cases": [{"variables": dict(variables)}, *_]}:
            return variables
    return {}
