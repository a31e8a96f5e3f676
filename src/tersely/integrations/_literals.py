"""Data that a framework wrote with str(), retold as the JSON that the compressor can make a table of."""

import ast
import json
import re
from functools import lru_cache

from tersely._tokens import count_tokens

_START = re.compile(r"[\[{]+'")
_LONGEST = 2_000_000  # characters: parsing takes about a hundred times a text's size in memory


def literal_as_json(text: str) -> str:
    """Return the JSON of a list or dict that JSON can hold exactly, and any other text as it is."""
    return _converted(text) if _START.match(text) and len(text) <= _LONGEST else text


@lru_cache(maxsize=128)  # each request holds all earlier results again
def _converted(text: str) -> str:
    try:
        value = ast.literal_eval(text)
        minified = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        minified.encode()  # an escaped surrogate would come out as a bare one
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return text
    if repr(json.loads(minified)) != text or count_tokens(minified) > count_tokens(text):
        return text
    return json.dumps(value, ensure_ascii=False)  # spaced like the original, which the report stands for
