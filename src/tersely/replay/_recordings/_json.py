"""The JSON values in a file: one, or one a line, or several joined end to end."""

import io
import json
from collections.abc import Iterator
from typing import Any, NamedTuple


class Record(NamedTuple):
    place: str
    value: Any = None
    fault: str = ""


def records(name: str, text: str) -> list[Record]:
    try:
        return [Record(name, json.loads(text))]
    except (ValueError, RecursionError):
        return list(_lines(name, text))


def _lines(name: str, text: str) -> Iterator[Record]:
    for line, document in _documents(text):
        place = f"{name}, line {line}"
        try:
            yield Record(place, json.loads(document))
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            yield Record(f"{name}, line {line + error.lineno - 1}", fault=f"it is not JSON ({cause})")
        except (ValueError, RecursionError):
            yield Record(place, fault="its JSON is nested too deeply or holds too long a number")


def _documents(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, except that an indented document stays whole."""
    start, held, is_open = 0, list[str](), False
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        line = line.lstrip("\ufeff")  # files joined with cat keep each one's BOM
        if is_open and line.startswith((" ", "\t", "\n", "}", "]")):
            held.append(line)
        elif line.strip():
            if held:
                yield start, "".join(held).rstrip()
            start, held, is_open = number, [line], line.rstrip().endswith(("{", "[", ","))
    if held:
        yield start, "".join(held).rstrip()
