"""JSON as standard TOON."""

import json
from decimal import Decimal
from typing import Any, NoReturn

from tersely.prompts._problems import Skipped


def to_toon(text: str) -> str:
    """Convert a JSON object or array, provided that decoding the TOON gives every value back."""
    import toon_format

    try:
        value = json.loads(
            text.removeprefix("\ufeff"),
            parse_float=Decimal,
            parse_constant=_refuse,
            object_pairs_hook=_object,
        )
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise Skipped(f"it is not complete, valid JSON ({error})") from None
    if not isinstance(value, dict | list):
        raise Skipped("it is not a JSON object or array")
    try:
        toon = toon_format.dumps(value)
        is_exact = toon_format.loads(toon, parse_float=Decimal) == value
    except (ValueError, ArithmeticError, RecursionError):
        is_exact = False
    if not is_exact:
        raise Skipped("TOON cannot hold all of its values exactly")
    return toon or text  # an empty object's TOON is no text at all, which would read as a missing value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise Skipped("an object repeats a key, which TOON cannot hold")
    return members


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON number")
