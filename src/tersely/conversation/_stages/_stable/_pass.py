"""One walk over the results of one request. Each is taken from the cache, from its record, or worked out."""

import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from tersely._report import Notice, Step
from tersely.content import EARLIEST_CUT
from tersely.conversation._cache import Cache, digest
from tersely.conversation._pointers import Seen, Shown, written_out
from tersely.conversation._query import Queries
from tersely.conversation._request import Request
from tersely.conversation._stages._stable._records import Record, Sent, key_of, load, places
from tersely.conversation._stages._stable._rules import Options, Rules
from tersely.conversation._stages._stable._shrink import Job, Shrinking
from tersely.conversation._transcript import Answer
from tersely.conversation._wire import as_json
from tersely.store import Ledger

_RENEWAL_SECONDS = 3600
_NO_EXPAND_TOOL = Notice(
    "cannot-expand",
    "Earlier results were cut, and this request lacks the expand tool. They stay as they were sent.",
)
_POINTERS_AT_RISK = Notice(
    "pointers-at-risk",
    "The provider may now drop results that earlier pointers name. The pointers stay as they were sent.",
)


@dataclass
class Outcome:
    """A record, with what the next results need of it."""

    record: Record
    variant: str  # its name among the records of one key
    shown: tuple[Shown, ...]
    meanings: frozenset[bytes]  # the digest of each text with pointers, as it would be without them
    history: bytes  # the digest of what the results were sent as, up to and with this one
    warnings: tuple[Notice, ...] = ()


class _Result(NamedTuple):
    answer: Answer
    place: bytes
    key: str
    rules: Rules
    is_answered: bool


class Pass:
    def __init__(
        self,
        request: Request,
        options: Options,
        cache: Cache[Outcome],
        ledger: Ledger | None,
    ) -> None:
        self.steps: list[Step] = []
        self._warnings: list[Notice] = []
        self._transcript = request.transcript
        self._request = request
        self._options = options
        self._cache = cache
        self._ledger = ledger
        self._can_cut = ledger is not None and request.can_expand
        self._can_point = not (request.drops_results or request.is_thread)
        self._rules: dict[tuple[str, bool], Rules] = {}
        self._results = self._list_results()
        self._records: dict[str, dict[str, bytes]] | None = None  # read at the first result not in the cache
        self._cached: list[tuple[_Result, Outcome]] = []
        self._new: list[tuple[bytes, Outcome]] = []
        self._renewed: list[Outcome] = []
        self._now = time.time()
        self._forget()

    def edits(self) -> list[tuple[Answer, list[str]]]:
        """What each result becomes. Whatever must be saved first is left with the ledger."""
        restarts = [at for at, view in enumerate(self._transcript.views) if view.restarts][::-1]
        edits = []
        for number, result in enumerate(self._results):
            while restarts and restarts[-1] < result.answer.at:
                restarts.pop()
                self._forget()
            outcome = self._outcome(number, result)
            self._note(result, outcome)
            edits.append((result.answer, [part.text for part in outcome.record.parts]))
        self._renew()
        return edits

    def keep(self) -> None:
        """Cache the outcomes, now that they are saved."""
        for key, outcome in self._new:
            self._cache.replace(key, outcome, sum(shown.weight for shown in outcome.shown))
        for outcome in self._renewed:
            outcome.record = outcome.record._replace(saved=self._now)

    @property
    def warnings(self) -> list[Notice]:
        if failure := self._ledger and self._ledger.failure:
            cause = f"No new result was cut, and earlier cuts cannot be expanded for now. {failure}"
            self._warnings.append(Notice("store-failed", cause))
        return list(dict.fromkeys(self._warnings))

    def _list_results(self) -> list[_Result]:
        answers, request = self._transcript.answers, self._request
        if request.is_thread:
            # When Anthropic has lost a thread, its SDK sends the whole history again. The thinking in it is
            # signed over each result as it was first sent, without its call, so the call may have no say.
            answers = [answer._replace(call=None) for answer in answers]
        elif request.tools is not None and request.can_expand:
            # Where the provider keeps the history, a result whose call is not here may be an expansion.
            answers = [answer for answer in answers if answer.call]
        roles = [view.role for view in self._transcript.views]
        spoke_at = len(roles) - 1 - roles[::-1].index("assistant") if "assistant" in roles else -1
        where = places(self._transcript, answers) if self._is_recording else [b""] * len(answers)
        return [
            _Result(
                answer,
                place,
                key_of(place, answer.result.texts),
                self._rules_for(answer),
                answer.at < spoke_at,
            )
            for answer, place in zip(answers, where, strict=True)
        ]

    def _rules_for(self, answer: Answer) -> Rules:
        call, options = answer.call, self._options
        name, for_code = call.name if call else "", answer.is_for_code
        if (name, for_code) not in self._rules:
            leaves_alone = for_code or name in options.excluded or name in self._request.toolbox.parsed
            budget = options.tool_budgets.get(name, options.budget) if self._can_cut else None
            self._rules[name, for_code] = Rules(self._can_cut, self._can_point, budget, leaves_alone)
        return self._rules[name, for_code]

    def _forget(self) -> None:
        """Start again as if nothing had been shown."""
        self._history = b""
        self._seen = Seen()
        self._shrinking = Shrinking(self._seen, self._ledger)

    def _outcome(self, number: int, result: _Result) -> Outcome:
        answer, rules = result.answer, result.rules
        # A character is at most four tokens, so a short result needs no query.
        may_cut = rules.cuts and 4 * sum(map(len, answer.result.texts)) > (rules.budget or EARLIEST_CUT)
        query = self._queries.of(answer) if may_cut else ""
        variant = self._variant(answer, rules, query)
        cache_key = (result.key + variant).encode()
        outcome = self._cache.get(cache_key)
        # A new result never takes what an answered one has inherited from other rules.
        if outcome and (result.is_answered or outcome.variant == variant):
            for shown in outcome.shown:
                self._seen.add(shown)
            self._cached.append((result, outcome))
            return outcome
        if found := self._recorded(number, result, variant):
            outcome = self._shown(answer, *found)
            # The store may have lost an original without its record.
            if outcome.record.is_cut or self._is_stale(outcome):
                self._save(result, outcome)
        else:
            outcome = self._worked_out(result, query)
            if self._failure:
                return outcome
        if not self._failure or found:
            self._new.append((cache_key, outcome))
        return outcome

    def _variant(self, answer: Answer, rules: Rules, query: str) -> str:
        return digest(rules.name, query, *_call_words(answer), after=self._history).hex()[:32]

    def _recorded(self, number: int, result: _Result, variant: str) -> tuple[Record, str] | None:
        """The record to follow: this very variant or, once the model has answered, the likeliest."""
        if not self._ledger or not self._is_recording:
            return None
        if self._records is None:
            # If the oldest of the cached records is still there, no other has been pruned.
            oldest = sorted(self._cached, key=lambda pair: pair[1].record.saved)[:1]
            wanted = [*(pair[0] for pair in oldest), *self._results[number:]]
            self._records = self._ledger.read([each.key for each in wanted])
            if oldest and oldest[0][0].key not in self._records and not self._failure:
                self._ledger.pruned_at = self._now
        answer, history, found = result.answer, self._history.hex(), []
        for name, data in self._records.get(result.key, {}).items():
            if result.is_answered or name == variant:
                record = load(data, answer.result.texts)
                if record and self._can_follow(record):
                    is_own = (name == variant, record.after == history, record.rules == result.rules.name)
                    found.append(((*is_own, self._suits(record), record.saved, name), record))
        return next(((record, rank[-1]) for rank, record in sorted(found, reverse=True)), None)

    def _can_follow(self, record: Record) -> bool:
        if record.has_pointers and record.after != self._history.hex():
            return False  # they may name lines that are not here
        # With another system prompt it is another conversation, or one whose cache is lost in any case.
        return not record.is_cut or self._can_cut or record.system == self._system

    def _suits(self, record: Record) -> bool:
        return (self._can_cut or not record.is_cut) and (self._can_point or not record.has_pointers)

    def _worked_out(self, result: _Result, query: str) -> Outcome:
        answer, rules, failure = result.answer, result.rules, self._failure
        # While the store is away, an answered result is taken to have been cut as it would be now.
        is_guess = result.is_answered and self._ledger is not None and self._ledger.is_away
        if failure and not is_guess:
            rules, query = rules.without_cuts(), ""
        variant = self._variant(answer, rules, query)
        job = Job(answer.call, rules, query, is_fresh=self._is_recording and not result.is_answered)
        if self._options.only_new and result.is_answered and not is_guess:
            job = job._replace(rules=replace(rules, leaves_alone=True))
        parts, shown, warnings = self._shrinking.of(answer.result.texts, job)
        system = self._system if any(part.ref for part in parts) else ""
        record = Record(tuple(parts), self._history.hex(), rules.name, system, self._now)
        outcome = self._outcome_of(answer, record, variant, shown, warnings)
        if not is_guess:
            self._save(result, outcome)
        return outcome

    def _shown(self, answer: Answer, record: Record, variant: str) -> Outcome:
        shown = [self._seen.show(part.text, answer.call) for part in record.parts]
        return self._outcome_of(answer, record, variant, shown, [])

    def _outcome_of(
        self, answer: Answer, record: Record, variant: str, shown: list[Shown], warnings: list[Notice]
    ) -> Outcome:
        meanings = frozenset(digest(written_out(s.text, s.targets)) for s in shown if s.targets)
        history = digest(*_call_words(answer), *(part.text for part in record.parts), after=self._history)
        return Outcome(record, variant, tuple(shown), meanings, history, tuple(warnings))

    def _note(self, result: _Result, outcome: Outcome) -> None:
        answer, record = result.answer, outcome.record
        self._history = outcome.history
        self._shrinking.note(answer.call, record.parts, outcome.meanings)
        self.steps += [part.step for part in record.parts if part.step]
        self._warnings += outcome.warnings
        if record.rules != result.rules.name:
            self._warnings += [_NO_EXPAND_TOOL] * (record.is_cut and not self._can_cut)
            self._warnings += [_POINTERS_AT_RISK] * (record.has_pointers and not self._can_point)

    def _renew(self) -> None:
        for result, outcome in self._cached if self._ledger and not self._failure else ():
            if self._is_stale(outcome):
                self._save(result, outcome)

    def _is_stale(self, outcome: Outcome) -> bool:
        assert self._ledger
        return outcome.record.saved <= max(self._now - _RENEWAL_SECONDS, self._ledger.pruned_at)

    def _save(self, result: _Result, outcome: Outcome) -> None:
        if not (ledger := self._ledger):
            return
        record, texts = outcome.record._replace(saved=self._now), result.answer.result.texts
        for text, part in zip(texts, record.parts, strict=True):
            if part.ref:
                ledger.put(text, part.ref)
        self._renewed += [outcome] * (not ledger.failure)
        if self._is_recording:
            keep = ledger.postpone if ledger.failure else ledger.record
            keep(result.key, outcome.variant, record.dump())
            if (sent := tuple(part.text for part in record.parts)) != texts:
                # For a caller who keeps the returned history: no later release is to touch this text.
                echo = record._replace(parts=tuple(map(Sent, sent)))
                keep(key_of(result.place, sent), outcome.variant, echo.dump())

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


def _call_words(answer: Answer) -> tuple[str, str]:
    return (answer.call.name, answer.call.arguments) if answer.call else ("", "")


def _system_text(system: object) -> str:
    """Without the marks for caching, which move from one request to the next."""
    if isinstance(system, list | tuple):
        return "".join(str(block.get("text", "")) if isinstance(block, dict) else "" for block in system)
    return as_json(system)
