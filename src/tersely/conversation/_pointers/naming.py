"""The words by which a pointer names a call and a line. Each must fit only what it means."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from os.path import commonprefix

from tersely import _markers
from tersely.conversation._wire.base import Call

_ARGUMENT_CHARACTERS = 4000  # characters of each argument
_SHORT_CALL = 60  # characters: such arguments are given whole
_LONG_CALL = 200
_HEAD, _DETAIL = 12, 16
_MOST_DETAILS_TRIED = 12
_QUOTE_LENGTHS = (12, 40, 80)
_LONGEST_WORD = 160
_BREAK = re.compile(r"[ ,(|]")
_WORD = re.compile(r"\w")


def values_of(call: Call | None) -> list[object]:
    try:
        arguments = json.loads(call.arguments) if call else ""
    except (ValueError, RecursionError):
        arguments = call.arguments if call else ""
    return list(arguments.values()) if isinstance(arguments, dict) else [arguments]


def words_of(call: Call | None) -> str:
    """A call's arguments as the model wrote them, without the names of the parameters."""
    return " ".join(", ".join(str(value)[:_ARGUMENT_CHARACTERS] for value in values_of(call)).split())


def label_for(words: str, calls: Iterable[str]) -> str | None:
    """What sets these arguments apart from those of the tool's other calls. `…` stands for the rest."""
    if len(words) <= _SHORT_CALL and "…" not in words:
        return words
    others = [other for other in calls if other.startswith(words[:_HEAD])]
    return next((label for label in _labels(words, others) if not any(fits(label, o) for o in others)), None)


def fits(label: str, words: str) -> bool:
    head, *pieces = label.split("…")
    if label == words or not pieces:
        return label == words
    position = len(head) if words.startswith(head) else -1
    for piece in pieces[:-1]:
        position = position if position < 0 else words.find(piece, position)
    return position >= 0 and words.endswith(pieces[-1], position)


def _labels(words: str, others: Sequence[str]) -> Iterator[str]:
    yield _start_of(words, _SHORT_CALL // 2)
    head = _start_of(words, _HEAD).removesuffix("…")
    # The word at which the most alike of the others begins to differ is the likeliest to tell.
    nearest = (
        max((o for o in others if o < words), default=""),
        min((o for o in others if o > words), default=""),
    )
    shared = max(len(commonprefix([words, other])) for other in nearest)  # noqa: RUF071
    start = words.rfind(" ", 0, shared + 1) + 1
    for _ in range(_MOST_DETAILS_TRIED):
        if start <= len(head) + _HEAD:
            yield _start_of(words, start + _DETAIL)
        else:
            yield f"{head}…{_start_of(words[start:], _DETAIL)}"
        if not (start := words.find(" ", start + _DETAIL) + 1):
            break
    if len(words) <= _LONG_CALL:
        yield words


def quotes(line: str) -> list[str]:
    """The ways in which a pointer can name a line, the shortest first."""
    if not _WORD.search(line) or line.startswith(_markers.START):
        return []
    text = squeezed(line)
    return list(dict.fromkeys(_start_of(text, length) for length in _QUOTE_LENGTHS))


def squeezed(line: str) -> str:
    return " ".join(line.lstrip()[:1000].split())


def _start_of(text: str, length: int) -> str:
    """At least `length` characters, ending between words: half a path or number might be copied."""
    if len(text) <= length + 8:
        return text
    if end := _BREAK.search(text, length, length + _LONGEST_WORD):
        return text[: end.start()] + "…"
    if len(text) <= length + _LONGEST_WORD:
        return text
    return text[: max((end.start() for end in _BREAK.finditer(text, 0, length)), default=0)] + "…"
