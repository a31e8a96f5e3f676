"""The tokens of an image, which providers charge by its size and not by its bytes."""

import base64
import io
from collections.abc import Mapping
from contextlib import suppress
from math import ceil

from tersely.conversation._wire.base import field
from tersely.models import traits_of

_OTHER_MEDIA_TOKENS = 800  # a document or a sound, or an image that cannot be read
_SCREENSHOT = 1920, 1080  # taken for an image that the request only links to
_GEMINI_TOKENS = 1120  # at its default resolution
_CLAUDE_PATCH, _OPENAI_PATCH = 28, 32  # pixels on a side, for one token
_LEAST_OPENAI_TOKENS = 255  # older models charge for a whole tile
_HEADER_CHARACTERS = 200_000  # a JPEG may put much before its size
_DATA_KEYS = ("image", "image_url", "source", "data", "base64", "bytes", "value", "url", "uri", "file_id")


def media_tokens(part: object, wire: str, model: str) -> int:
    """Where the model is not known, it is taken to be the newest of its format, which scales down least."""
    if wire.startswith("gemini") or "gemini" in model:
        return _GEMINI_TOKENS
    if (size := _size_of(part)) is None:
        return _OTHER_MEDIA_TOKENS
    if "claude" in model or (wire in ("anthropic", "bedrock") and "gpt" not in model):
        return min(_patches(size, _CLAUDE_PATCH), traits_of(model).most_image_tokens)
    return max(_patches(size, _OPENAI_PATCH), _LEAST_OPENAI_TOKENS)


def _patches(size: tuple[int, int], side: int) -> int:
    return ceil(size[0] / side) * ceil(size[1] / side)


def _size_of(part: object) -> tuple[int, int] | None:
    import imagesize

    data = _data_in(part)
    if isinstance(data, str) and data.startswith(("http:", "https:", "file_", "file-")):
        return _SCREENSHOT
    with suppress(ValueError):
        if isinstance(data, str):
            encoded = "".join(data[:_HEADER_CHARACTERS].rpartition("base64,")[2].split())
            data = base64.b64decode(encoded[: len(encoded) // 4 * 4])
        width, height = imagesize.get(io.BytesIO(data))
        if width > 0 and height > 0:
            return int(width), int(height)
    return None


def _data_in(part: object) -> str | bytes:
    """Every format wraps the data, or the link to it, in keys of its own."""
    if isinstance(part, str | bytes):
        return part
    inner = next(filter(None, (field(part, key) for key in _DATA_KEYS)), None)
    return _data_in(inner) if isinstance(inner, str | bytes | Mapping) or hasattr(inner, "__dict__") else b""
