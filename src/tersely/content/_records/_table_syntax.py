"""The words, paths and values of the table form, as they are written. docs/formats.md describes it."""

import json
import re
from collections.abc import Callable, Iterable
from functools import partial

from tersely.content._records._values import LITERALS, Number, Spelled, Value, dump, quote

Path = tuple[str | int, ...]

SEPARATOR = "|"
SAME_AS = "="  # joins the names of columns that hold the same values
EVERY_ROW = "every row: "
COLUMNS = "columns: "
MORE_COLUMNS = "more columns: "
ROW_NUMBER = "#"
ROW_KEY = "(key)"
ROW_GROUP = "(group)"
ROW_VALUE = "(value)"
OTHER_FIELDS = "(other fields)"
TEXT_FENCE = '"""'
HOLDS_JSON = "string holding JSON"
END_OF_JSON = "end of string"

LIST_ROWS, KEYED_ROWS, GROUPED_ROWS, JSON_LINES = "rows", "keyed rows", "grouped rows", "JSON lines"
TABLE = re.compile(rf"table of ([1-9][0-9]{{0,8}}) ({LIST_ROWS}|{KEYED_ROWS}|{GROUPED_ROWS}|{JSON_LINES})")
NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")

# The ways in which programs commonly write JSON, so that JSON held in a string can come back exactly.
_ascii = json.encoder.encode_basestring_ascii
JSON_STYLES: dict[str, Callable[[Value], str]] = {
    "": dump,
    " (spaced)": partial(dump, comma=", ", colon=": "),
    " (indented)": partial(dump, colon=": ", indent="  "),
    " (indented by 4)": partial(dump, colon=": ", indent="    "),
    " (ASCII)": partial(dump, quote=_ascii),
    " (spaced, ASCII)": partial(dump, comma=", ", colon=": ", quote=_ascii),
    " (indented, ASCII)": partial(dump, colon=": ", indent="  ", quote=_ascii),
}

_NOT_A_STRING = rf"(?:{NUMBER.pattern}|[0-9]+|true|false|null)\Z"
_BARE_CELL = re.compile(rf'(?!{_NOT_A_STRING}|table of |{HOLDS_JSON})[^ "\[{{|][^|]*(?<! )')
_BARE_INNER = re.compile(rf'(?!{_NOT_A_STRING})[^ "\[\]{{}},|][^\[\]{{}},|]*(?<! )')
_BARE_KEY = re.compile(r'(?!more columns\Z|table of )[^ #("\[\]{},|.:=][^"\[\]{},|.:=]*(?<! )')
_TABLE_FORM = re.compile(rf"{TABLE.pattern}\n(?:every row|columns): |: {TEXT_FENCE}\n|\n{END_OF_JSON}\b")


def holds_table_form(text: str) -> bool:
    is_possible = "table of " in text or TEXT_FENCE in text or END_OF_JSON in text
    return is_possible and _TABLE_FORM.search(text) is not None


def table_title(rows: int, noun: str) -> str:
    return f"table of {rows} {noun}"


def labelled(path: Path, text: str) -> str:
    return f"{write_path(path)}: {text}" if path else text


def write_key(key: str) -> str:
    is_bare = isinstance(key, Spelled) or (_BARE_KEY.fullmatch(key) and key.isprintable())
    return str(key) if is_bare else quote(key)


def write_path(path: Path) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else "." + write_key(step) for step in path)
    return "".join(steps).removeprefix(".")


def write_cell(value: Value) -> str:
    """A value that stands alone in a cell or on a line. Strings are quoted only where they must be."""
    if type(value) is str:
        return value if _BARE_CELL.fullmatch(value) and value.isprintable() else quote(value)
    return write_inner(value)


def write_inner(value: Value) -> str:
    """A value inside brackets, on one line."""
    if type(value) is str:
        return value if _BARE_INNER.fullmatch(value) and value.isprintable() else quote(value)
    if type(value) is Number:
        return value
    if type(value) is dict:
        return "{" + ",".join([f"{write_key(key)}:{write_inner(item)}" for key, item in value.items()]) + "}"
    if type(value) is list:
        return "[" + ",".join(map(write_inner, value)) + "]"
    if isinstance(value, Spelled):
        return value if value and SEPARATOR not in value and value.isprintable() else quote(value)
    return LITERALS[value]


def write_fields(fields: Iterable[tuple[Path, Value]]) -> str:
    """Some fields of a record as one object, with each shared start of their paths written once."""
    groups: dict[Path, list[tuple[Path, Value]]] = {}
    for path, value in fields:
        head = 1
        while head < len(path) and isinstance(path[head], int):
            head += 1
        groups.setdefault(path[:head], []).append((path[head:], value))
    members = (
        f"{write_path(head + group[0][0]) or ROW_VALUE}:{write_inner(group[0][1])}"
        if len(group) == 1
        else f"{write_path(head)}:{write_fields(group)}"
        for head, group in groups.items()
    )
    return "{" + ",".join(members) + "}"
