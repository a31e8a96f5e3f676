"""Whether output is worth loading the tokenizer for, which takes far longer than Python's own start."""

from itertools import pairwise

_SHORT_BYTES = 600  # about 150 tokens, of which little could be saved
_MODEST_BYTES = 4000  # up to here, a form that the glance misses costs little
_LEAST_SHARE = 0.05  # of spare bytes, for a second look
_LEAST_RUN = 6  # bytes that two lines must share, before stating them once could pay
_SYNTAX = b'"\\{}<>|'  # of JSON, markup and tables


def has_little_to_gain(data: bytes, budget: int | None) -> bool:
    # A token is a byte or more.
    if len(data) > min(_MODEST_BYTES, budget or _MODEST_BYTES) or b"\x1b" in data or b"\r" in data:
        return False
    lines = [line for line in data.split(b"\n") if line.strip()]
    if len(data) <= _SHORT_BYTES:
        return 2 * len(set(lines)) > len(lines)
    return _spare_bytes(data, lines) < _LEAST_SHARE * len(data)


def _spare_bytes(data: bytes, lines: list[bytes]) -> int:
    """What the lossless forms take out: repeats, padding and syntax."""
    repeated = sum(map(len, lines)) - sum(map(len, set(lines)))
    runs = (_shared(above[::way], line[::way]) for above, line in pairwise(lines) for way in (1, -1))
    shared = sum(run for run in runs if run >= _LEAST_RUN)
    separators = data.count(b",") + data.count(b"\t") if _is_delimited(lines) else 0
    return repeated + shared + separators + 2 * data.count(b"  ") + sum(map(data.count, _SYNTAX))


def _shared(one: bytes, other: bytes) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _is_delimited(lines: list[bytes]) -> bool:
    return len({line.count(b",") + line.count(b"\t") for line in lines}) == 1 < len(lines)
