"""An API key must not reach a log through an error's message."""

import re

_UNMISTAKABLE = 8  # characters; a shorter key, as local servers take, may also be part of an ordinary word


def masked(text: str, key: str | None) -> str:
    if not key:
        return text
    if len(key) >= _UNMISTAKABLE:
        return text.replace(key, "[key]")
    return re.sub(rf"(?<![\w-]){re.escape(key)}(?![\w-])", "[key]", text)
