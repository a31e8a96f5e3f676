"""Notices a model that, given pointers in answer to a call, makes the same call again to get the text."""

from typing import NamedTuple

from tersely.conversation._wire import Call

_MOST_POINTERS_IN_A_ROW = 4
_SOON = 3  # results, within which asking again for the same text shows that the pointers did not serve


class _LastTime(NamedTuple):
    """A call whose last answer held pointers."""

    meanings: frozenset[bytes]
    times: int
    number: int  # of that result


class Repeats:
    """A meaning is the digest of a text as it would be without its pointers."""

    def __init__(self) -> None:
        self._pointed: dict[tuple[str, str], _LastTime] = {}
        self._results = 0

    def note(self, call: Call | None, meanings: frozenset[bytes]) -> None:
        if call and (meanings or self._pointed):
            last = self._pointed.pop((call.name, call.arguments), None)
            if meanings:
                times = last.times + 1 if last else 1
                self._pointed[call.name, call.arguments] = _LastTime(meanings, times, self._results)
        self._results += 1

    def were_not_followed(self, call: Call | None, meaning: bytes) -> bool:
        if (last := self._last(call)) is None:
            return False
        soon = _SOON if meaning in last.meanings else 1
        return self._results - last.number <= soon or last.times >= _MOST_POINTERS_IN_A_ROW

    def is_owed(self, call: Call | None, meaning: bytes) -> bool:
        """Whether the pointers stood for all of this very text, so that none of it may now be cut."""
        last = self._last(call)
        return last is not None and meaning in last.meanings and self.were_not_followed(call, meaning)

    def _last(self, call: Call | None) -> _LastTime | None:
        return self._pointed.get((call.name, call.arguments)) if call else None
