"""JSON whose numbers are written back as they were read: `1.10` stays `1.10`, at any length."""

import json
from collections.abc import Callable
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from json.encoder import encode_basestring
from typing import Any

_LONGEST_INT = 640  # digits: the lowest that Python's limit on int() can be set to
_EXACT = Context(prec=MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
_SCALARS = json.JSONEncoder(allow_nan=False)


class _Float(float):
    digits: str


class _Decimal(Decimal):
    digits: str

    def __reduce__(self) -> tuple[Any, ...]:
        return _spelt, (_Decimal, self.digits)


def loads(text: str | bytes, *, opaque: bool = False) -> Any:
    """With `opaque`, `json.dumps` refuses each number that it would respell, so no stage can make it text."""
    kind = _Decimal if opaque else _Float

    def read_float(digits: str) -> object:
        return number if repr(number := float(digits)) == digits else _spelt(kind, digits)

    def read_int(digits: str) -> object:
        return _spelt(kind, digits) if digits == "-0" or len(digits) > _LONGEST_INT else int(digits)

    return json.loads(text, parse_float=read_float, parse_int=read_int)


def dumps(value: object, *, canonical: bool = False) -> str:
    """Minified. If `canonical`, equal values give equal text. Raises for what is not JSON."""
    pieces: list[str] = []
    _write(value, pieces.append, canonical)
    return "".join(pieces)


def encode(text: str) -> bytes:
    # A lone surrogate has no UTF-8, and its backslash form is also its JSON escape.
    return text.encode("utf-8", "backslashreplace")


def _spelt(kind: type[_Float | _Decimal], digits: str) -> object:
    try:
        number = kind(digits)
    except ArithmeticError:  # an exponent that even Decimal cannot hold
        number = kind(float(digits))
    number.digits = digits
    return number


def _write(value: object, add: Callable[[str], None], canonical: bool) -> None:
    if isinstance(value, str):
        add(encode_basestring(value))
    elif isinstance(value, dict):
        add("{")
        for at, key in enumerate(sorted(value) if canonical else value):
            add(f"{',' if at else ''}{encode_basestring(key)}:")
            _write(value[key], add, canonical)
        add("}")
    elif isinstance(value, list | tuple):
        add("[")
        for at, item in enumerate(value):
            add("," if at else "")
            _write(item, add, canonical)
        add("]")
    elif canonical and isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        add(str(_EXACT.normalize(_EXACT.create_decimal(getattr(value, "digits", None) or repr(value)))))
    elif isinstance(value, _Float | _Decimal):
        add(value.digits)
    else:
        add(repr(value) if type(value) is int else _SCALARS.encode(value))
