"""One walk over the results of one request. Each is taken from the cache, from its record, or worked out."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from tersely._report import Notice, Step
from tersely.content import Ranking
from tersely.conversation._cache import Cache, digest
from tersely.conversation._pointers.sources import ShownResults, ShownText
from tersely.conversation._request import Request
from tersely.conversation._sealed import saved_at
from tersely.conversation._stages.stable.records import Record, Sent, key_of, key_of_opening, load
from tersely.conversation._stages.stable.rules import ListedResult, Options, Rules, list_results
from tersely.conversation._stages.stable.shrink import ResultShrinker, ShrinkOptions
from tersely.conversation._transcript import Answer, Queries
from tersely.conversation._wire.base import as_json
from tersely.store import Ledger

_RENEWAL_SECONDS = 3600
_MOST_VARIANTS = 32  # of one result, as when many conversations make the same calls under the same IDs
_ECHO = "sent"  # the variant that says: this text is what a result was sent as
_NO_EXPAND_TOOL = Notice(
    "cannot-expand",
    "Earlier results were cut, and this request lacks the expand tool. They stay as they were sent.",
)
_POINTERS_AT_RISK = Notice(
    "pointers-at-risk",
    "The provider has dropped, or may drop, results that earlier pointers name. The pointers stay as they "
    "were sent, and a call that the model repeats is answered in full.",
)


@dataclass
class Outcome:
    """A record, with what the next results need of it."""

    record: Record
    variant: str  # its name among the records of one key
    shown: tuple[ShownText, ...]
    meanings: frozenset[bytes]  # the digest of each text with pointers, as it would be without them
    history: bytes  # the digest of what the results were sent as, up to and with this one
    warnings: tuple[Notice, ...] = ()
    is_inherited: bool = False  # from other rules or another history, as only an answered result may be

    def __post_init__(self) -> None:
        self.texts = tuple(part.text for part in self.record.parts)
        self.steps = [part.step for part in self.record.parts if part.step]


class Situation(NamedTuple):
    """Where a result stands in this request."""

    variant: str  # the name that a record made now would have
    after: str
    rules: Rules
    system: Callable[[], str]
    offers_expand: bool
    is_kept_turn: bool  # the provider compacted what came before, and has signed over this as it was sent

    def allows(self, record: Record) -> bool:
        if record.has_pointers and record.after != self.after and not self.is_kept_turn:
            return False  # they may name lines that are not here
        # With another system prompt it is another conversation, or one whose cache is lost just now.
        return not record.is_cut or self.offers_expand or record.system == self.system()

    def likeliest(self, records: Iterable[tuple[str, Record]]) -> tuple[str, Record] | None:
        """The record that this very conversation most likely made, with its name."""
        return max((pair for pair in records if self.allows(pair[1])), key=self._likeness, default=None)

    def _likeness(self, named: tuple[str, Record]) -> tuple[object, ...]:
        name, record = named
        has_same_history, has_same_rules = record.after == self.after, record.rules == self.rules.name
        is_safe = (self.rules.cuts or not record.is_cut) and (self.rules.points or not record.has_pointers)
        return name == self.variant, has_same_history, has_same_rules, is_safe, record.saved, name


class Walk:
    def __init__(
        self,
        request: Request,
        options: Options,
        cache: Cache[Outcome],
        ledger: Ledger | None,
        threads: Cache[bool],
    ) -> None:
        self.steps: list[Step] = []
        self._warnings: list[Notice] = []
        self._transcript = request.transcript
        self._request = request
        self._options = options
        self._cache = cache
        self._ledger = ledger
        self._results = list_results(request, options, threads, has_store=ledger is not None)
        self._records: dict[str, dict[str, bytes]] | None = None  # read at the first result not in the cache
        self._cached: list[tuple[ListedResult, Outcome]] = []
        self._new: list[tuple[list[bytes], Outcome]] = []  # each with its keys in the cache
        self._renewed: list[tuple[Outcome, Record]] = []
        self._has_guessed = False
        self._is_on_record = False  # the store knows an earlier request of this conversation
        self._began_in_outage = False  # an earlier result was first sent during the outage that still lasts
        self._follows_compaction = False
        self._offers_expand = ledger is not None and request.offers_expand
        self._now = time.time()
        self._ranking = Ranking(options.ranker)
        self._forget()

    def edits(self) -> list[tuple[Answer, tuple[str, ...]]]:
        """What each result becomes. Whatever must be saved first is left with the ledger."""
        restarts = [index for index, view in enumerate(self._transcript.views) if view.restarts][::-1]
        edits = []
        for number, result in enumerate(self._results):
            while restarts and restarts[-1] < result.answer.position:
                restarts.pop()
                self._forget()
                self._follows_compaction = number == 0
            outcome = self._outcome(number, result)
            self._note(result, outcome)
            edits.append((result.answer, outcome.texts))
        self._renew()
        return edits

    def keep(self) -> None:
        """Cache the outcomes, now that they are saved."""
        for (key, *other_keys), outcome in self._new:
            for other in other_keys:
                self._cache.replace(other, outcome)  # its size is charged to the entry below
            self._cache.replace(key, outcome, sum(shown.weight for shown in outcome.shown))
        for outcome, record in self._renewed:
            outcome.record = record

    @property
    def warnings(self) -> list[Notice]:
        warnings = list(dict.fromkeys(self._warnings))
        if self._failure:
            cause = f"No new result was cut, and earlier cuts cannot be expanded for now. {self._failure}"
            if self._has_guessed:
                cause += " Earlier results were worked out again, and may differ from how they were sent."
            warnings.append(Notice("store-failed", cause))
        return warnings

    def _forget(self) -> None:
        """Start again as if nothing had been shown."""
        self._history = b""
        self._earlier = ShownResults()
        self._shrinking = ResultShrinker(self._earlier, self._ledger, self._ranking)

    def _outcome(self, number: int, result: ListedResult) -> Outcome:
        answer, rules = result.answer, result.rules
        query = self._queries.of(answer) if result.may_be_cut else ""
        key = digest(
            rules.name, query, *result.call_words, *answer.result.texts, after=result.place + self._history
        )
        cached = self._cache.get(key)
        if cached and not cached.is_inherited:
            return self._reused(result, cached)
        variant = self._variant(result, rules, query)
        is_kept_turn = self._follows_compaction and result.is_answered
        here = Situation(
            variant, self._history.hex(), rules, lambda: self._system, self._offers_expand, is_kept_turn
        )
        if cached and result.is_answered and here.allows(cached.record):
            return self._reused(result, cached)
        any_variant = result.key.encode() + self._history
        any_history = digest(answer.result.call_id, *result.call_words, *answer.result.texts)
        if found := here.likeliest(self._recorded(number, result, variant)):
            outcome = self._followed(result, *found)
            outcome.is_inherited = outcome.variant != variant
        elif (
            self._record_is_unreachable(result)
            and (cached := self._cache.get(any_variant))
            and here.allows(cached.record)
        ):
            return self._reused(result, cached)
        elif is_kept_turn and (cached := self._cache.get(any_history)) and here.allows(cached.record):
            outcome = self._followed(result, cached.variant, cached.record)
        else:
            outcome = self._worked_out(result, query)
        if found or not self._failure:
            self._new.append(([key, any_history, *[any_variant] * self._is_recording], outcome))
        return outcome

    def _reused(self, result: ListedResult, outcome: Outcome) -> Outcome:
        for shown in outcome.shown:
            self._earlier.add(shown)
        self._cached.append((result, outcome))
        return outcome

    def _record_is_unreachable(self, result: ListedResult) -> bool:
        """Whether the result was sent before, and its record cannot be read for now."""
        return result.is_answered and self._ledger is not None and self._ledger.is_unreachable

    def _variant(self, result: ListedResult, rules: Rules, query: str) -> str:
        return digest(rules.name, query, *result.call_words, after=self._history).hex()[:32]

    def _recorded(self, number: int, result: ListedResult, variant: str) -> Iterator[tuple[str, Record]]:
        """A new result may follow only this very variant. An answered one may follow any."""
        variants = self._read_store(number).get(result.key, {})
        # Opening a record takes time, and the one of this very variant would be chosen in any case.
        for names in ([variant], list(variants) if result.is_answered else [_ECHO]):
            texts = result.answer.result.texts
            loaded = ((name, load(variants[name], result.place, texts)) for name in names if name in variants)
            if found := [(name, record) for name, record in loaded if record]:
                yield from found
                return

    def _read_store(self, number: int) -> dict[str, dict[str, bytes]]:
        """The request's one read: the records from this result on, and which originals are still there."""
        if self._records is not None or not (ledger := self._ledger):
            return self._records or {}
        keys = []
        if self._is_recording:
            # If the oldest of the cached records is still there, no other has been pruned.
            oldest = min(self._cached, key=lambda pair: pair[1].record.saved, default=None)
            first = oldest[0].key if oldest else key_of_opening(self._transcript)
            keys = [first, *(each.key for each in self._results[number:])]
        refs = self._refs_in_use()
        self._records = ledger.read(keys, refs) if keys or refs else {}
        if keys:
            self._is_on_record = ledger.has_record(keys[0])
            if self._cached and keys[0] not in self._records and not self._failure:
                ledger.pruned_at = self._now
        return self._records

    def _refs_in_use(self) -> set[str]:
        """Those that came with the request, and those of the cuts that were taken from the cache."""
        parts = (part for _, outcome in self._cached for part in outcome.record.parts)
        return self._transcript.refs() | {part.ref for part in parts if part.ref}

    def _followed(self, result: ListedResult, variant: str, record: Record) -> Outcome:
        shown = [self._earlier.show(part.text, result.answer.visible_call) for part in record.parts]
        outcome = self._outcome_of(result, record, variant, shown, [])
        if self._ledger:
            self._is_on_record |= self._ledger.has_record(result.key)
            self._began_in_outage |= self._ledger.is_waiting(result.key)
            is_plain = not saved_at((self._records or {}).get(result.key, {}).get(variant, b""))
            # A store may lose an original without its record.
            if record.is_cut or is_plain or self._is_stale(outcome):
                self._save(result, outcome)
        return outcome

    def _worked_out(self, result: ListedResult, query: str) -> Outcome:
        answer, rules = result.answer, result.rules
        # While its record cannot be read, an answered result is taken to have been cut as it would be now.
        is_guess = self._record_is_unreachable(result) and not self._began_in_outage
        self._has_guessed |= is_guess
        # If the store knows the conversation but not this result, another replica sent it during an outage.
        was_sent_in_outage = (
            result.is_answered and self._is_on_record and result.key not in (self._records or {})
        )
        if (self._failure and not is_guess) or was_sent_in_outage:
            rules, query = rules.without_cuts(), ""
        options = ShrinkOptions(
            answer.visible_call, rules, query, is_fresh=self._is_recording and not result.is_answered
        )
        if self._options.only_new and result.is_answered:
            options = options._replace(rules=replace(rules, leaves_alone=True))
        parts, shown, warnings = self._shrinking.of(answer.result.texts, options)
        system = self._system if any(part.ref for part in parts) else ""
        record = Record(tuple(parts), self._history.hex(), rules.name, system, self._now)
        outcome = self._outcome_of(result, record, self._variant(result, rules, query), shown, warnings)
        if not is_guess:
            self._save(result, outcome)
        return outcome

    def _outcome_of(
        self,
        result: ListedResult,
        record: Record,
        variant: str,
        shown: list[ShownText],
        warnings: list[Notice],
    ) -> Outcome:
        meanings = frozenset(digest(each.in_full) for each in shown if each.targets)
        history = digest(*result.call_words, *(part.text for part in record.parts), after=self._history)
        return Outcome(record, variant, tuple(shown), meanings, history, tuple(warnings))

    def _note(self, result: ListedResult, outcome: Outcome) -> None:
        answer, record = result.answer, outcome.record
        self._history = outcome.history
        self._shrinking.note(answer.call, record.parts, outcome.meanings)
        self.steps += outcome.steps
        self._warnings += outcome.warnings
        if record.rules != result.rules.name:
            if record.is_cut and not self._offers_expand:
                self._warnings.append(_NO_EXPAND_TOOL)
            if record.has_pointers and not result.rules.points:
                self._warnings.append(_POINTERS_AT_RISK)
        if self._follows_compaction and record.has_pointers and not any(s.targets for s in outcome.shown):
            self._warnings.append(_POINTERS_AT_RISK)

    def _renew(self) -> None:
        """Renew every original that the request names, and save again what the store has lost."""
        if not (ledger := self._ledger):
            return
        if self._records is None and self._refs_in_use():
            self._read_store(len(self._results))
        if self._is_recording and not self._results and self._request.can_expand and self._transcript.views:
            ledger.record(key_of_opening(self._transcript), _ECHO, b"{}")
        if self._failure:
            return
        for result, outcome in self._cached:
            is_lost = any(part.ref and not ledger.holds(part.ref) for part in outcome.record.parts)
            if is_lost or self._is_stale(outcome):
                self._save(result, outcome)
            elif self._new and self._system_of(outcome.record) != outcome.record.system:
                self._record(result, outcome, outcome.record.saved)  # this request writes in any case

    def _system_of(self, record: Record) -> str:
        """A cut belongs to the system prompt that it was last sent with, since that may change."""
        return self._system if self._offers_expand and record.is_cut else record.system

    def _is_stale(self, outcome: Outcome) -> bool:
        assert self._ledger
        return outcome.record.saved <= max(self._now - _RENEWAL_SECONDS, self._ledger.pruned_at)

    def _save(self, result: ListedResult, outcome: Outcome) -> None:
        if not (ledger := self._ledger):
            return
        for text, part in zip(result.answer.result.texts, outcome.record.parts, strict=True):
            if part.ref:
                ledger.put(text, part.ref)
        self._record(result, outcome, self._now)

    def _record(self, result: ListedResult, outcome: Outcome, saved: float) -> None:
        ledger, texts = self._ledger, result.answer.result.texts
        assert ledger
        record = outcome.record._replace(saved=saved, system=self._system_of(outcome.record))
        if not ledger.failure:
            self._renewed.append((outcome, record))
        if self._is_recording:
            ledger.record(result.key, outcome.variant, record.dump(result.place, texts))
            variants = (self._records or {}).get(result.key, {})
            for name in sorted(
                variants.keys() - {outcome.variant}, key=lambda name: -saved_at(variants[name])
            )[_MOST_VARIANTS - 1 :]:
                ledger.record(result.key, name, b"")
            if (sent := tuple(part.text for part in record.parts)) != texts:
                # For a caller who keeps the returned history: no later release is to touch this text.
                echo = record._replace(parts=tuple(map(Sent, sent)))
                ledger.record(key_of(result.place, sent), _ECHO, echo.dump(result.place, sent))

    @property
    def _is_recording(self) -> bool:
        return self._ledger is not None and self._options.record

    @property
    def _failure(self) -> Exception | None:
        return self._ledger.failure if self._ledger else None

    @cached_property
    def _queries(self) -> Queries:
        return Queries(self._transcript)

    @cached_property
    def _system(self) -> str:
        said = (view.text for view in self._transcript.views[:1] if view.role == "system")
        return digest(_system_text(self._request.system), *said).hex()[:32]


def _system_text(system: object) -> str:
    """Without the marks for caching, which move from one request to the next."""
    if isinstance(system, list | tuple):
        return "".join(str(block.get("text", "")) if isinstance(block, dict) else "" for block in system)
    return as_json(system)
