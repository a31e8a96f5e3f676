"""Looks up a path such as `items[3].name`, `items[10:20]` or `items[*].id` in JSON."""

import json
import re
from collections.abc import Callable

from tersely._errors import ConfigError, InputError
from tersely.content._records.values import Value

_STEP = re.compile(
    r"""\.?(?:(?P<quoted>"(?:[^"\\]|\\.)*+")|\[(?P<bracketed>"(?:[^"\\]|\\.)*+")\]|\['(?P<single>[^']*+)'\]"""
    r"""|\[(?P<index>-?\d{1,9})\]|\[(?:\*?|(?P<start>-?\d{1,9})?:(?P<stop>-?\d{1,9})?)\]|(?P<key>[^.\[\]"]+))"""
)
_INTO_STRING = re.compile(
    r"\(parsed[\w ,]*\)|\(value\)"
)  # as the table form writes it; a path needs no such step
_LISTED_KEYS = 30

Step = str | int | slice


class NothingAtPathError(InputError):
    steps = 0  # how many were followed


def look_up(value: Value, path: str, document_in: Callable[[str], Value]) -> Value:
    """`document_in` gives what a string holds, or None, where the path leads into one."""
    steps = _parse(path)
    matches, is_many = [value], False
    for number, step in enumerate(steps):
        matches = [document_in(match) if isinstance(match, str) else match for match in matches]
        found = [item for match in matches for item in _follow(match, step)]
        if not found and not isinstance(step, slice):
            error = NothingAtPathError(f"The JSON has nothing at {path!r}: {_describe(matches, step)}.")
            error.steps = number
            raise error
        matches, is_many = found, is_many or isinstance(step, slice)
    return matches if is_many else matches[0]


def _parse(path: str) -> list[Step]:
    text = re.sub(r"^\$(?=[.\[]|$)|^\.$", "", path.strip())
    steps: list[Step] = []
    position = 0
    while position < len(text):
        match = _STEP.match(text, position)
        if not match:
            raise ConfigError(f"Cannot read the path {path!r}. Write it like items[0].name or items[10:20].")
        position = match.end()
        if quoted := match["quoted"] or match["bracketed"]:
            try:
                steps.append(json.loads(quoted))
            except ValueError as error:
                raise ConfigError(f"Cannot read the key {quoted} in the path: {error}.") from None
        elif match["index"]:
            steps.append(int(match["index"]))
        elif (key := match["key"] or match["single"]) is not None and key != "*":
            steps += [] if match["key"] and _INTO_STRING.fullmatch(key) else [key]
        else:
            steps.append(slice(*(int(end) if end else None for end in (match["start"], match["stop"]))))
    return steps


def _follow(value: Value, step: Step) -> list[Value]:
    if isinstance(step, slice):
        return (
            list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
        )[step]
    if isinstance(value, dict):
        return [value[str(step)]] if str(step) in value else []
    if isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", str(step)):
        return [value[int(step)]] if -len(value) <= int(step) < len(value) else []
    return []


def _describe(values: list[Value], step: Step) -> str:
    value = values[0] if values else []
    if isinstance(value, dict):
        keys = ", ".join(key[:60] for key in list(value)[:_LISTED_KEYS])
        return f"there is no {step!r} among the keys {keys}" + (", …" if len(value) > _LISTED_KEYS else "")
    if isinstance(value, list):
        return f"there is no {step!r} in a list of {len(value)} items, numbered from 0"
    return f"the value before {step!r} has no fields"
