"""`preserve_neighbors`: a sentence beside a match may limit it, so it stays even past the budget."""

import re
from collections.abc import Sequence

from tersely._tokens import Tokenizer
from tersely.content import Unit

_MARKER_TOKENS = 8


class Neighbours:
    """`picks` are always the matches that were chosen, best first."""

    def __init__(self, units: Sequence[Unit], candidates: list[int], constraint: re.Pattern[str]) -> None:
        self._units, self._candidates, self._constraint = units, candidates, constraint
        self._position = {at: position for position, at in enumerate(candidates)}

    def within_slots(self, picks: list[int], slots: int) -> set[int]:
        """The picks, and as many neighbours as there are slots left. Those that state a limit go first."""
        kept = set(picks)
        beside = [other for at in picks for other in self._beside(at)]
        for other in sorted(beside, key=lambda at: not self._constraint.search(self._units[at].text)):
            if len(kept) < slots:
                kept.add(other)
        return kept

    def within_tokens(self, picks: list[int], budget: int, least: int, tokenizer: Tokenizer) -> set[int]:
        """As many picks, each with its neighbours, as fit the budget, or else `least` sentences."""
        kept, spent = set[int](), _MARKER_TOKENS
        for at in picks:
            group = {at, *self._beside(at)}
            new = {*group, *(need for member in group for need in self._units[member].needs)} - kept
            spent += sum(tokenizer.count(self._units[member].text) + 1 for member in new) + _MARKER_TOKENS
            if kept and spent > budget and len(kept | new) > least:
                break
            kept |= new
        return kept

    def _beside(self, at: int) -> list[int]:
        """The next sentence, then the one before."""
        position = self._position[at]
        return (
            self._candidates[position + 1 : position + 2] + self._candidates[max(0, position - 1) : position]
        )
