"""A text with its kind: its lossless form, and its units."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from tersely import _markers
from tersely._errors import InputError
from tersely._report import Notice
from tersely._tokens import Tokenizer
from tersely.content._cutting.kind import Goal, Kind
from tersely.content._cutting.ranking.query import Query
from tersely.content._cutting.units import Unit
from tersely.content._kinds.catalogue import KINDS
from tersely.content._line_numbers import has_other_numbers, unnumbered
from tersely.content._normalize.terminal import clean, is_coloured
from tersely.content._records.syntax import holds_table_form
from tersely.content._text import BOM, Text

_SAMPLE_CHARACTERS = 20_000


def detect_kind(text: str) -> str:
    return Source(text).kind.name


def is_source(text: str) -> bool:
    """Whether the lines are those of a file that may be edited, even if a tool numbered or wrapped them."""
    lines = text[:_SAMPLE_CHARACTERS].split("\n")
    return len(lines) > 1 and Source("\n".join(map(unnumbered, lines))).is_exact


def has_notation(text: str) -> bool:
    """Whether a text holds a marker or a table form, as only our own output does."""
    return _markers.has_marker(text) or holds_table_form(text)


class Form(NamedTuple):
    text: str
    tokens: int

    def rewritten(self, text: str, tokenizer: Tokenizer) -> "Form":
        return self if text == self.text else Form(text, tokenizer.count(text))


class Source:
    def __init__(self, given: str, kind: Kind | None = None, *, for_model: bool = False) -> None:
        self.warnings: list[Notice] = []
        self._given = given
        self._chosen_kind = kind
        self._for_model = for_model
        self._measured: list[Form] = []
        self._is_coloured = is_coloured(given)
        self._text = clean(given)
        try:
            self.kind = kind or KINDS.detect(self._text)
            if kind and kind.mismatch and not kind.detect(self._text):
                raise InputError(kind.mismatch)
        except InputError as error:
            self._fall_back(error)
        if self._is_coloured and not kind:
            self.kind = self.kind.if_coloured or self.kind
        self.is_exact = self.kind.exact(self._text)
        if self.is_exact and len(self._text) != len(given):
            self._text = Text(given.lstrip(BOM))

    def lossless(self, tokenizer: Tokenizer, given_size: int, budget: int | None) -> Form:
        """The cheapest form that loses nothing and would not change if compressed again."""
        given = Form(self._given, given_size)
        if self._is_our_output():
            return given
        for form in self._forms(given, tokenizer, budget):
            if form.tokens > given.tokens or form.text == given.text:
                break
            will_be_cut = budget is not None and form.tokens > budget
            if will_be_cut or self._is_final(form, tokenizer):
                return Form(str(form.text), form.tokens)
        return given

    @property
    def is_bulk(self) -> bool:
        return self.kind.is_bulk(self._text)

    def split(self, query: Query, budget: int, tokenizer: Tokenizer) -> list[Unit]:
        return self._split(self.kind, self._text, Goal(query, budget, tokenizer, KINDS))

    def split_own_lines(self, query: Query, budget: int, tokenizer: Tokenizer) -> list[Unit]:
        goal = Goal(query, budget, tokenizer, KINDS, own_lines=True)
        if self.kind.can_keep_lines and not self._is_coloured:
            return self._split(self.kind, self._text, goal)
        return self._split(KINDS.fallback, Text(self._given.lstrip(BOM)), goal)

    def _split(self, kind: Kind, text: str, goal: Goal) -> list[Unit]:
        try:
            units = kind.split(text, goal)
        except InputError as error:
            self._fall_back(error)
            units = []
        units = units or KINDS.fallback.split(text, goal)
        if has_other_numbers(self._text):
            for unit in units:
                unit.line = 0  # a range in a marker would be taken for the numbers on show
        return units

    def _forms(self, given: Form, tokenizer: Tokenizer, budget: int | None) -> Iterator[Form]:
        """The text itself and each of its kind's forms, the cheapest first."""
        measured = partial(given.rewritten, tokenizer=tokenizer)
        self._measured = self._measured or list(map(measured, dict.fromkeys([self._text, *self._offered()])))
        plain, *others = self._measured
        for form in sorted([plain, *others], key=lambda form: form.tokens):
            if form is plain and not self._is_coloured:
                # Text that is otherwise unchanged keeps its line ends, unless they alone break the budget.
                kept = measured(given.text.lstrip(BOM))
                form = kept if budget is None or kept.tokens <= budget else plain
            yield form

    def _offered(self) -> list[str]:
        for_model = list(self.kind.forms_for_model(self._text)) if self._for_model else []
        return for_model or list(self.kind.lossless_forms(self._text))

    def _fall_back(self, error: InputError) -> None:
        self.kind = KINDS.fallback
        self.warnings.append(Notice("treated-as-text", f"{error} It was treated as plain text."))

    def _is_our_output(self) -> bool:
        """Adding our notation to a text that already has some would leave no way to tell the two apart."""
        return has_notation(self._text) and not self.kind.is_strict(self._text)

    def _is_final(self, form: Form, tokenizer: Tokenizer) -> bool:
        if self.kind.is_final(form.text):
            return True
        if has_notation(form.text) and not any(kind.is_strict(form.text) for kind in KINDS.order):
            return True
        again = Source(form.text, self._chosen_kind, for_model=self._for_model)
        if again._is_our_output():
            return True
        if again._is_coloured and not again.is_exact:
            return False
        size = form.tokens if again._text == form.text else tokenizer.count(again._text)
        return all(tokenizer.count(other) >= size for other in again._offered())
