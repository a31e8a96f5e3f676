"""Which of a result's records to follow, where it was new under several sets of rules."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from tersely.conversation._stages._stable._records import Record
from tersely.conversation._stages._stable._rules import Rules


class Situation(NamedTuple):
    """Where a result stands in this request."""

    variant: str  # the name that a record made now would have
    after: str
    rules: Rules
    system: Callable[[], str]

    def allows(self, record: Record) -> bool:
        if record.has_pointers and record.after != self.after:
            return False  # they may name lines that are not here
        # With another system prompt it is another conversation, or one whose cache is lost just now.
        return not record.is_cut or self.rules.cuts or record.system == self.system()

    def likeliest(self, records: Iterable[tuple[str, Record]]) -> tuple[str, Record] | None:
        """The record that this very conversation most likely made, with its name."""
        return max((pair for pair in records if self.allows(pair[1])), key=self._likeness, default=None)

    def _likeness(self, named: tuple[str, Record]) -> tuple[object, ...]:
        name, record = named
        has_same_history, has_same_rules = record.after == self.after, record.rules == self.rules.name
        is_safe = (self.rules.cuts or not record.is_cut) and (self.rules.points or not record.has_pointers)
        return name == self.variant, has_same_history, has_same_rules, is_safe, record.saved, name
