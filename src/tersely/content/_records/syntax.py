"""The words, paths and values of the table form, as they are written. docs/formats.md describes it."""

import re
from collections.abc import Iterable
from functools import lru_cache

from tersely.content._patterns.truncation import Extent
from tersely.content._records.embedded import Step
from tersely.content._records.values import LITERALS, Number, Spelled, Value, quote

Path = tuple[str | int, ...]

SEPARATOR = "|"
SAME_AS = "="  # joins the names of columns that hold the same values
EVERY_ROW = "every row: "
MOST_ROWS = "unless a row says otherwise: "
KEY_ORDER = "order of keys: "
COLUMNS = "columns: "
MORE_COLUMNS = "more columns: "
ROW_NUMBER = "#"
ROW_KEY = "(key)"
ROW_GROUP = "(group)"
ROW_PARENT = "(parent row)"
ROW_VALUE = "(value)"
OTHER_FIELDS = "(other fields)"
TEXT_FENCE = '"""'
HOLDS_JSON = "string holding JSON"
END_OF_JSON = "end of string"

EACH = Step("[*]")  # every row of the table above
WHOLE_VALUE = Step(ROW_VALUE)  # labels a document that is one string
MAX_EQUAL_ROWS = 100_000  # in a table that has no line for each row

LIST_ROWS, KEYED_ROWS, GROUPED_ROWS, JSON_LINES = "rows", "keyed rows", "grouped rows", "JSON lines"
NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")

_NOT_A_STRING = rf"(?:{NUMBER.pattern}|[0-9]+|true|false|null|NaN|-?Infinity)\Z"
_BARE_CELL = re.compile(
    rf"(?!{_NOT_A_STRING}|table of |"
    rf'(?:list of|object with) (?:the first |[0-9]+ further )|{HOLDS_JSON})[^ "\[{{|][^|]*(?<! )'
)
_BARE_INNER = re.compile(rf'(?!{_NOT_A_STRING})[^ "\[\]{{}},|][^\[\]{{}},|]*(?<! )')
_BARE_KEY = re.compile(
    r'(?!(?:more )?columns\Z|unless a row says otherwise\Z|table of )[^ #("\[\]{},|.:=][^"\[\]{},|.:=]*(?<! )'
)
_TABLE_FORM = re.compile(
    rf"table of [\w ]{{1,40}}\n(?:{EVERY_ROW}|{MOST_ROWS}|{KEY_ORDER}|{COLUMNS}|[^\n]{{0,300}}?\[\*\])"
    rf'|{TEXT_FENCE}(?:(?<=[:,] {TEXT_FENCE})|(?<=[=(\[]{TEXT_FENCE}))"*+\n'
    r"|\(parsed(?<=[.{,]\(parsed)[\w ,]{0,40}\)[:.]"
    rf"|: {HOLDS_JSON}(?: \([\w ,]++\))?\n"
)
_AMOUNTS = {Extent.WHOLE: "{}", Extent.FIRST: "the first {}", Extent.FURTHER: "{} further"}
_LEADING_QUOTES = re.compile(rf'^{TEXT_FENCE}"*+', re.M)


def holds_table_form(text: str) -> bool:
    may_hold = "table of " in text or TEXT_FENCE in text or "(parsed" in text or HOLDS_JSON in text
    return may_hold and _TABLE_FORM.search(text) is not None


def title(container: str, count: int, noun: str, extent: Extent = Extent.WHOLE) -> str:
    """Such as `table of the first 5 rows`. Only data that is surely whole is given a plain total."""
    return f"{container} {_AMOUNTS.get(extent, '{} received').format(count)} {noun}"


def table_title(rows: int, extent: Extent, noun: str = LIST_ROWS) -> str:
    return title("table of", rows, noun, extent)


def inner_extent(extent: Extent) -> Extent:
    """The extent of the lists inside some records. Records that came before a break are each complete."""
    return extent if extent <= Extent.PARTIAL else Extent.WHOLE


def fence_for(text: str) -> str:
    """More quotes than any line of the text starts with."""
    lines = _LEADING_QUOTES.findall(text) if TEXT_FENCE in text else []
    return max(lines, key=len) + '"' if lines else TEXT_FENCE


def labelled(path: Path, text: str) -> str:
    return f"{write_path(path)}: {text}" if path else text


def write_key(key: str) -> str:
    return _short_key(key) if type(key) is str and len(key) < 100 else _key(key)


def _key(key: str) -> str:
    is_bare = isinstance(key, Spelled) or (_BARE_KEY.fullmatch(key) and key.isprintable())
    return str(key) if is_bare else quote(key)


_short_key = lru_cache(maxsize=4096)(_key)


def write_path(path: Path) -> str:
    if len(path) == 1 and type(step := path[0]) is str:
        return write_key(step)
    steps = [
        f"[{step}]" if isinstance(step, int) else EACH if step is EACH else "." + write_key(step)
        for step in path
    ]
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
