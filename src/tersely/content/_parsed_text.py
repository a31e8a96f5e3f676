"""One text on its way to a reader: measured and parsed once, then fitted to any budget."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from tersely import _markers
from tersely._errors import ConfigError, InputError, StoreError
from tersely._report import Notice, Report, Step
from tersely._tokens import DEFAULT_ENCODING, Tokenizer, require_text
from tersely.content._blocks import Block, Data, Lines
from tersely.content._codecs.encode import Encoder, Strings, is_encoded
from tersely.content._codecs.form import Form
from tersely.content._codecs.tables.reader import read_table_form
from tersely.content._cutting.guard import guarded_scores
from tersely.content._cutting.outline import heading_spans
from tersely.content._cutting.ranking.meaning import Ranking
from tersely.content._cutting.ranking.query import Goal, Query
from tersely.content._cutting.select import select
from tersely.content._cutting.split import split
from tersely.content._cutting.units import ESSENTIAL, Unit, append_units
from tersely.content._file_read import FileRead
from tersely.content._files.names import Read, confirmed
from tersely.content._line_numbers import has_line_numbers, has_other_numbers, unnumbered
from tersely.content._normalize.terminal import is_coloured, normalize
from tersely.content._parsers.parse import Parser
from tersely.content._parsers.traits import holds_source, is_bulk
from tersely.content._records.syntax import holds_table_form
from tersely.content._text import BOM, MAX_INPUT_BYTES, is_binary, refuse_oversize

# Where no budget is given for a tool's result. Little of a log or of markup is ever used, but a model that
# asked for records or a document is likely to fetch again whatever is cut from them.
# A cut goes well below the size that triggers it, or it would save too little to be worth the risk.
EARLIEST_CUT = 1500
_BULK_TOKENS = (1200, 2000)  # a third of it stays, within these
_LATEST_CUT, _DOCUMENT_TOKENS = 10_000, 6000
_FOOTER_TOKENS = 30
_BINARY_TOKENS = 200  # enough to tell what it is
_SAMPLE_CHARACTERS = 20_000


@dataclass(frozen=True, kw_only=True)
class Compressed(Report):
    text: str
    kind: str
    lossless: bool = True
    ref: str | None = None


class Originals(Protocol):
    def put(self, text: str, /) -> str: ...


def detect_kind(text: str) -> str:
    return Parser().parse_inner(text).kind


def is_source(text: str) -> bool:
    """Whether the lines are those of a file that may be edited, even if a tool numbered or wrapped them."""
    lines = text[:_SAMPLE_CHARACTERS].split("\n")
    return len(lines) > 1 and holds_source(Parser().parse_inner("\n".join(map(unnumbered, lines))))


class ParsedText:
    """for_model: the text is a tool's result in a conversation.

    files: the files whose contents the tool returned.
    """

    def __init__(
        self,
        text: str,
        *,
        kind: str | None = None,
        encoding: str = DEFAULT_ENCODING,
        for_model: bool = False,
        files: Sequence[Read] = (),
    ) -> None:
        self._tokenizer = Tokenizer(encoding)
        require_text(text)
        is_plain = text.isascii() or len(text) > MAX_INPUT_BYTES
        refuse_oversize(len(text) if is_plain else len(text.encode("utf-8", "replace")))
        self._text = text
        self._kind = kind
        self._for_model = for_model
        self._encoder = Encoder(self._tokenizer, Strings.SHORTEST if for_model else Strings.EXACT)
        self._tokens = self._encoder.count(text)
        self._is_binary = is_binary(text)
        self._warnings: list[Notice] = []
        self._latest: Form | None = None
        # A long result is not made of the few hits that stand beside its other output.
        files = [read for read in files if not read.is_aside or self._tokens <= EARLIEST_CUT]
        if any(read.is_guess for read in files):
            # Nobody edits a file of one line by hand.
            guesses = files if "\n" in text.strip() and not self._is_binary else ()
            files = list(filter(None, (confirmed(guess, text, self._block.kind) for guess in guesses)))
        self._read = FileRead(text, files, self._encoder, lambda: self._shortest, opens_envelopes=for_model)

    @property
    def is_read(self) -> bool:
        return bool(self._read)

    def is_code(self) -> bool:
        return holds_source(self._block)

    def heading_spans(self) -> dict[int, int]:
        """For each line of the latest result that later lines depend on, the last line that does."""
        return heading_spans(self._latest or self._lossless(None), by_indent=not self.is_code())

    def budget_for(self, tokens: int, given: int | None) -> int | None:
        """What to cut a tool's result to, which would be sent in so many tokens. None if it stays whole."""
        if tokens <= (given or EARLIEST_CUT):
            return None
        if self._is_binary:
            return None if given else _BINARY_TOKENS
        if self._read and not self._read.allows:
            budgets = [part.budget_for(part._tokens, given) for part in self._files]
            return (
                sum(
                    budget or part._tokens + _FOOTER_TOKENS
                    for budget, part in zip(budgets, self._files, strict=True)
                )
                if any(budgets)
                else None
            )
        if given:
            budget = given
        elif is_bulk(self._block):
            least, most = _BULK_TOKENS
            budget = max(least, min(self._tokens // 3, most))
        elif tokens > _LATEST_CUT:
            budget = _DOCUMENT_TOKENS
        else:
            return None
        may_be_cut = (
            self._read.may_be_cut(self._block, self._looks_like_source)
            if self._read
            else not self._looks_like_source
        )
        return budget if may_be_cut else None

    def compress(
        self,
        budget: int | None = None,
        query: str | None = None,
        store: Originals | None = None,
        recovery: Callable[[str], str] = _markers.full_text,
        *,
        pads: bool = True,
        ranking: Ranking | None = None,
    ) -> Compressed:
        """The lossless form if it fits, or a cut.

        `recovery` words the marker that names the original. A cut that `pads` fills its budget with repeats.
        """
        if self._is_binary and not (self._for_model and budget):
            return self._unchanged(
                "binary", "binary", "The input is binary, not text, so it was left as it is."
            )
        try:
            form = self._latest = self._lossless(budget)
            tokens = self._encoder.count(form)
            if budget is not None and tokens > budget:
                ref = store.put(self._text) if store else None
                self._latest, tokens = self._cut(
                    budget, Query(query, ranking), recovery(ref) if ref else "", pads
                )
                self._warnings += ranking.warnings if ranking else ()
                return self._result(str(self._latest), tokens, self._block.kind, "cut", ref)
            # A read is parsed only if it may be cut.
            kind = "text" if self._for_model and self._read else self._block.kind
            return self._result(str(form), tokens, kind, "unchanged" if form == self._text else "lossless")
        except ConfigError:
            raise
        except StoreError as error:
            return self._unchanged(self._block.kind, "store-failed", f"Nothing was cut. {error}")
        except Exception as error:  # a fault of ours must never cost the caller their tool's output
            return self._unchanged("text", "compression-failed", f"The input was left as it is: {error!r}")

    def split(self, goal: Goal) -> list[Unit]:
        block = self._block
        if holds_table_form(block.text) and block.kind != "json" and not goal.own_lines:
            with suppress(InputError):  # an earlier step, such as our MCP relay, may have made the table
                value, is_lines = read_table_form(block.text)
                block = Data("json", block.text, value, Parser().parse_inner, is_lines=is_lines)
        if goal.own_lines and is_coloured(self._text):
            block = Lines("text", self._text.lstrip(BOM))
        try:
            units = split(block, goal)
        except InputError as error:
            self._block, units = self._as_plain_text(error), []
        units = units or split(Lines("text", block.text or "\n"), goal)
        if has_other_numbers(block.text):
            for unit in units:
                unit.line = 0  # a range in a marker would be taken for the numbers on show
        return units

    @cached_property
    def _block(self) -> Block:
        try:
            return Parser().parse(self._text, "text" if self._is_binary else self._kind)
        except InputError as error:
            return self._as_plain_text(error)

    def _as_plain_text(self, error: InputError) -> Block:
        self._warnings.append(Notice("treated-as-text", f"{error} It was treated as plain text."))
        return Lines("text", normalize(self._text))

    @cached_property
    def _shortest(self) -> Form:
        """The smallest form that decodes back, or else the text without its colours."""
        block = self._block
        if is_encoded(block):
            return Form.plain(self._text)
        form = self._encoder.encode(block) or Form.plain(
            block.text if is_coloured(self._text) or "\b" in self._text else self._text.lstrip(BOM)
        )
        return form if self._encoder.count(form) <= self._tokens else Form.plain(self._text)

    def _lossless(self, budget: int | None) -> Form:
        if self._read:
            return self._read.other_form or self._read.own_lines
        form = self._shortest
        if self._for_model and form != self._text and self._looks_like_source:
            return self._read.own_lines
        if budget is not None and "\r" in form and self._encoder.count(form) > budget:
            # Text that is otherwise unchanged keeps its line ends, unless they alone break the budget.
            return min(form, Form.plain(self._block.text), key=self._encoder.count)
        return form

    def _cut(self, budget: int, query: Query, footer: str, pads: bool) -> tuple[Form, int]:
        read = self._read
        if self._files:
            return self._cut_each_file(budget, query, footer, pads)
        goal = Goal(query, budget, self._tokenizer, own_lines=bool(read) and not read.other_form)
        opened = read.opened_for_cut if goal.own_lines else None
        units = ParsedText(str(opened)).split(goal) if opened else self.split(goal)
        if opened:
            for unit in units:
                unit.line = 0  # the original, which `expand` reads, has other lines
        if read and read.cut_looks_different:
            footer = "\n".join(filter(None, [_markers.other_form(), footer]))
        text, _, tokens = select(
            units,
            guarded_scores(units, query, "" if goal.own_lines else self._text),
            budget,
            self._tokenizer,
            footer=footer,
            pads=pads,
        )
        return text, tokens

    @cached_property
    def _files(self) -> list["ParsedText"]:
        """The parts of a read of several files that follow different rules."""
        parts = self._read.by_file() if self._for_model else []
        return [
            ParsedText(text, for_model=True, files=[read or Read("text.md")]) for read, text in parts if text
        ]

    def _cut_each_file(self, budget: int, query: Query, footer: str, pads: bool) -> tuple[Form, int]:
        """The files that must stay whole go first, and the others share what is left."""
        units: list[Unit] = []
        for part in self._files:
            if part.budget_for(part._tokens, None if part._tokens > EARLIEST_CUT else part._tokens):
                more = part.split(Goal(query, budget, self._tokenizer, own_lines=True))
                more[0].score = ESSENTIAL  # it names the file
                append_units(units, more, needs=(len(units),))
            else:
                units.append(Unit(part._text.removesuffix("\n"), 2 * ESSENTIAL, count=part._text.count("\n")))
        text, _, tokens = select(
            units, guarded_scores(units, query), budget, self._tokenizer, footer=footer, pads=pads
        )
        return text, tokens

    @cached_property
    def _looks_like_source(self) -> bool:
        """For a read that the call does not give away."""
        return self.is_code() or (has_line_numbers(self._text) and is_source(self._text))

    def _unchanged(self, kind: str, code: str, cause: str) -> Compressed:
        return replace(
            self._result(self._text, self._tokens, kind, "unchanged"), warnings=(Notice(code, cause),)
        )

    def _result(self, text: str, tokens: int, kind: str, method: str, ref: str | None = None) -> Compressed:
        step = Step(method=method, input_tokens=self._tokens, output_tokens=tokens)
        return Compressed(
            text=text,
            kind=kind,
            lossless=method != "cut",
            ref=ref,
            compression=(step,),
            warnings=tuple(self._warnings),
        )
