"""Reading and checking one settings file."""

import tomllib
from typing import Any

from tersely._errors import ConfigError, require_int

_SMALLEST_BUDGET = 50  # the stages' own limit, checked here so that the error names the file
_FOR_PROJECTS = ("result_budget", "tool_budgets", "exclude_tools")
_KEYS = (*_FOR_PROJECTS, "keep_days", "ranker")


def read(path: str, *, is_users: bool) -> dict[str, Any]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            values = tomllib.loads(file.read())
        for key, value in values.items():
            _check(key, value, is_users)
    except OSError as error:
        raise ConfigError(f"Cannot read the settings in {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: The file is not UTF-8. Save it in that encoding.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ConfigError(f"{path}: The file is not valid TOML: {error}.") from None
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None
    return values


def _check(key: str, value: object, is_users: bool) -> None:
    if key not in _KEYS:
        from difflib import get_close_matches

        close = [known for known in _KEYS if key in known] or get_close_matches(key.lower(), _KEYS, 1, 0.5)
        advice = f"Did you mean {close[0]!r}?" if close else f"The keys are {', '.join(_KEYS)}."
        raise ConfigError(f"Unknown key {key!r}. {advice}")
    if key not in _FOR_PROJECTS and not is_users:
        raise ConfigError(f"A project's file sets only budgets and exclusions. Move {key} to your own file.")
    if key == "exclude_tools":
        if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
            raise ConfigError(f'exclude_tools must be a list of tool names, such as ["Read"], not {value!r}.')
    elif key == "ranker":
        if not isinstance(value, str):
            raise ConfigError(f'ranker must be "local", "local:MODEL" or "MODULE:NAME", not {value!r}.')
    elif key == "tool_budgets":
        _check_budgets(value)
    else:
        require_int(key, value, _SMALLEST_BUDGET if key == "result_budget" else 1)


def _check_budgets(budgets: object) -> None:
    if not isinstance(budgets, dict):
        raise ConfigError(f"tool_budgets must be a table of tool names and tokens, not {budgets!r}.")
    for tool, budget in budgets.items():
        if tool in _KEYS:
            raise ConfigError(f"{tool} stands under [tool_budgets], where it would name a tool. Move it up.")
        if isinstance(budget, dict):
            raise ConfigError(f"Under [tool_budgets], write NAME = TOKENS, and quote a dotted name: {tool}.")
        require_int(f"tool_budgets.{tool}", budget, _SMALLEST_BUDGET)
