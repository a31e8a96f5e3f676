"""What a result without a record becomes.

That follows from its own text and call, the messages before that call, and what the earlier results became.
Nothing else has a say, which is why every process sends the same bytes.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tersely import _markers
from tersely._errors import InputError
from tersely._report import Notice, Step
from tersely._tokens import Tokenizer, fair_share
from tersely.content import Compressed, ParsedText, Ranking, drop_most_numbers, has_notation
from tersely.conversation._cache import digest
from tersely.conversation._expand_tool import is_expand_call, ref_asked_for
from tersely.conversation._pointers.lines import with_pointers
from tersely.conversation._pointers.sources import ShownResults, ShownText
from tersely.conversation._reads import files_read_by
from tersely.conversation._stages.stable.records import Sent
from tersely.conversation._stages.stable.rules import SMALLEST_BUDGET, Rules
from tersely.conversation._wire.base import Call
from tersely.store import Ledger

_LAST_LINES = 1000  # characters, where a cut names its original
_TOO_SHORT = 40  # characters: nothing to gain
_MOST_POINTERS_IN_A_ROW = 4
_SOON = 3  # results, within which asking again for the same text shows that the pointers did not serve


class ShrinkOptions(NamedTuple):
    call: Call | None
    rules: Rules
    query: str
    is_fresh: bool  # known to come from the tool, and not back from a caller who keeps what was sent


class ResultShrinker:
    def __init__(self, earlier: ShownResults, ledger: Ledger | None, ranking: Ranking) -> None:
        self._ranking = ranking
        self._earlier = earlier
        self._ledger = ledger
        self._repeats = Repeats()
        self._cut_tools: dict[str, str] = {}  # by reference
        self._warnings: list[Notice] = []

    def note(self, call: Call | None, parts: Sequence[Sent], meanings: frozenset[bytes]) -> None:
        """Take in what the next result was sent as, however that was decided."""
        self._repeats.note(call, meanings)
        for part in parts:
            if part.ref and call:
                self._cut_tools[part.ref] = call.name

    def of(
        self, texts: Sequence[str], options: ShrinkOptions
    ) -> tuple[list[Sent], list[ShownText], list[Notice]]:
        if options.rules.budget and len(texts) > 1:
            share = max(fair_share(Tokenizer().count_each(texts), options.rules.budget), SMALLEST_BUDGET)
            options = options._replace(rules=replace(options.rules, budget=share))
        parts, shown, self._warnings = [], [], []
        for text in texts:
            try:
                parts.append(self._part(text, options))
            except Exception as error:  # a fault of ours must never cost the caller a request
                parts.append(Sent(text))
                cause = str(error) if isinstance(error, InputError) else f"A result stays as it is: {error!r}"
                self._warnings.append(Notice("compression-failed", cause))
            shown.append(self._earlier.show(parts[-1].text, options.call))
        return parts, shown, self._warnings

    def _part(self, text: str, options: ShrinkOptions) -> Sent:
        if is_expand_call(options.call):  # the cost of getting something back counts against the saving
            tool, size = self._cut_tools.get(ref_asked_for(options.call), ""), Tokenizer().count(text)
            return Sent(text, Step(method="expand", input_tokens=0, output_tokens=size, tool=tool))
        if len(text) < _TOO_SHORT or options.rules.leaves_alone or _is_our_output(text, options):
            return Sent(text)
        parsed = ParsedText(text, for_model=True, files=files_read_by(options.call))
        form = parsed.compress()
        size = form.compression_summary.input_tokens
        sent, tokens = self._with_pointers(form, options, parsed)
        may_cut = options.rules.cuts and not self._repeats.must_show_whole(options.call, digest(form.text))
        if may_cut and (budget := parsed.budget_for(tokens, options.rules.budget)):
            form = parsed.compress(
                budget,
                options.query,
                self._ledger,
                pads=options.rules.budget is not None,
                ranking=self._ranking,
            )
            sent, tokens = self._with_pointers(form, options, parsed)
        self._warnings += form.warnings
        if tokens >= size:
            return Sent(text)
        method = (
            "cut"
            if form.ref
            else "pointers"
            if sent != form.text and _markers.may_point(sent)
            else "lossless"
        )
        tool = options.call.name if options.call else ""
        return Sent(sent, Step(method=method, input_tokens=size, output_tokens=tokens, tool=tool), form.ref)

    def _with_pointers(self, form: Compressed, options: ShrinkOptions, parsed: ParsedText) -> tuple[str, int]:
        text = form.text
        if options.rules.points and not self._repeats.asked_again_despite_pointers(
            options.call, digest(text)
        ):
            text = with_pointers(text, options.call, self._earlier, parsed)
        if options.rules.drops_numbers and form.lossless:
            text = drop_most_numbers(text)
        return text, form.compression_summary.output_tokens if text == form.text else Tokenizer().count(text)


def _is_our_output(text: str, options: ShrinkOptions) -> bool:
    """A tool's own output may have passed through tersely too. If it was not cut there, it still may be."""
    if _markers.is_summary(text) or _markers.may_point(text) or _markers.ref_in(text[-_LAST_LINES:]):
        return _markers.has_marker(text)
    return not options.is_fresh and has_notation(text)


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

    def asked_again_despite_pointers(self, call: Call | None, meaning: bytes) -> bool:
        if (last := self._last(call)) is None:
            return False
        soon = _SOON if meaning in last.meanings else 1
        return self._results - last.number <= soon or last.times >= _MOST_POINTERS_IN_A_ROW

    def must_show_whole(self, call: Call | None, meaning: bytes) -> bool:
        """Whether the pointers stood for all of this very text, so that none of it may now be cut."""
        last = self._last(call)
        return (
            last is not None and meaning in last.meanings and self.asked_again_despite_pointers(call, meaning)
        )

    def _last(self, call: Call | None) -> _LastTime | None:
        return self._pointed.get((call.name, call.arguments)) if call else None
