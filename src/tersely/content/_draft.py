"""One text on its way to a reader: measured and parsed once, then fitted to any budget."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from tersely import _markers
from tersely._errors import ConfigError, StoreError
from tersely._report import Notice, Report, Step
from tersely._tokens import DEFAULT_ENCODING, Tokenizer, require_text
from tersely.content._cutting.kind import Kind
from tersely.content._cutting.ranking.query import Query
from tersely.content._cutting.select import select
from tersely.content._files.names import Allows, Read, allowed_for, names_language, names_settings
from tersely.content._kinds.catalogue import KINDS
from tersely.content._kinds.json.incomplete import unescaped
from tersely.content._line_numbers import has_line_numbers, is_numbered_read
from tersely.content._normalize.padding import unpadded
from tersely.content._source import Form, Source, is_source
from tersely.content._text import MAX_INPUT_BYTES, is_binary, refuse_oversize

# Where no budget is given for a tool's result. Little of a log or of markup is ever used, but a model that
# asked for records or a document is likely to fetch again whatever is cut from them.
# A cut goes well below the size that triggers it, or it would save too little to be worth the risk.
EARLIEST_CUT = 1500
_BULK_TOKENS = (1200, 2000)  # a third of it stays, within these
_LATEST_CUT, _DOCUMENT_TOKENS = 10_000, 6000
_BINARY_TOKENS = 200  # enough to tell what it is

_ENVELOPE = re.compile(r'"(?:type|text|contents?|output|stdout|result|path)"\s*:')
_JSON_IN_A_STRING = re.compile(r'": ?"[\[{](?:\\r)?\\n')
_ENVELOPE_START = 1000  # characters
_TOO_LARGE_TO_EDIT = 8000  # tokens
_WORTH_ANOTHER_FORM = 0.9  # of a file's tokens: for less, its own lines are of more use


@dataclass(frozen=True, kw_only=True)
class Compressed(Report):
    text: str
    kind: str
    lossless: bool = True
    ref: str | None = None


class Keeper(Protocol):
    def put(self, text: str, /) -> str: ...


def _lists_folder(text: str, path: str) -> bool:
    """Some tools read a folder as they read a file, and give the paths in it."""
    return 2 * text.count(f"\n{path.rstrip('/')}/") > text.count("\n") - text.count("\n\n")


def _numbers_are_added(read: Read) -> bool:
    """Whether numbers before the lines cannot be the file's own, as they are in a table or saved output."""
    if read.is_numbered is None:
        return names_language(read.path) or read.path.endswith(".json")
    return read.is_numbered


class Draft:
    """`files` are those of which the text is a read. `for_model` is for a tool's result in a conversation."""

    def __init__(
        self,
        text: str,
        *,
        kind: Kind | None = None,
        encoding: str = DEFAULT_ENCODING,
        for_model: bool = False,
        files: Sequence[Read] = (),
    ) -> None:
        self._tokenizer = Tokenizer(encoding)
        require_text(text)
        is_plain = text.isascii() or len(text) > MAX_INPUT_BYTES
        refuse_oversize(len(text) if is_plain else len(text.encode("utf-8", "replace")))
        self._given = Form(text, self._tokenizer.count(text))
        self._kind = kind
        self._for_model = for_model
        # A long result is not made of the few hits that stand beside its other output.
        self._files = [read for read in files if not read.is_aside or self._given.tokens <= EARLIEST_CUT]
        self._allows = allowed_for(read.path for read in self._files if not _lists_folder(text, read.path))
        self._is_binary = is_binary(text)

    def is_code(self) -> bool:
        return self._source.is_exact

    def budget_for(self, tokens: int, given: int | None) -> int | None:
        """What to cut a tool's result to, which would be sent in so many tokens. None if it stays whole."""
        if tokens <= (given or EARLIEST_CUT):
            return None
        if self._is_binary:
            return None if given else _BINARY_TOKENS
        if self._allows == Allows(0):
            return None
        if given:
            budget = given
        elif self._source.is_bulk:
            least, most = _BULK_TOKENS
            budget = max(least, min(self._given.tokens // 3, most))
        elif tokens > _LATEST_CUT:
            budget = _DOCUMENT_TOKENS
        else:
            return None
        return budget if self._may_be_cut() else None

    def within(
        self,
        budget: int | None = None,
        query: str | None = None,
        store: Keeper | None = None,
        recovery: Callable[[str], str] = _markers.full_text,
        *,
        pads: bool = True,
    ) -> Compressed:
        """The lossless form if it fits, or a cut.

        `recovery` words the marker that names the original. A cut that `pads` fills its budget with repeats.
        """
        if self._is_binary and not (self._for_model and budget):
            return self._unchanged(
                "binary", "binary", "The input is binary, not text, so it was left as it is."
            )
        try:
            form, ref = self._lossless(budget), None
            method = "unchanged" if form.text == self._given.text else "lossless"
            if self._for_model and self._allows is not None and budget is None:
                return self._result(form, KINDS.fallback.name, method)  # a read's kind matters only to a cut
            if budget is not None and form.tokens > budget:
                ref = store.put(self._given.text) if store else None
                form, method = self._cut(budget, Query(query), recovery(ref) if ref else "", pads), "cut"
        except ConfigError:
            raise
        except StoreError as error:
            return self._unchanged(self._source.kind.name, "store-failed", f"Nothing was cut. {error}")
        except Exception as error:  # a fault of ours must never cost the caller their tool's output
            cause = f"The input was left as it is: {error!r}"
            return self._unchanged(KINDS.fallback.name, "compression-failed", cause)
        return self._result(form, self._source.kind.name, method, ref, tuple(self._source.warnings))

    def _may_be_cut(self) -> bool:
        if self._allows is None:
            return not self._looks_like_source
        if Allows.CUT in self._allows:
            return True
        is_large = Allows.CUT_IF_LARGE in self._allows and self._given.tokens > _TOO_LARGE_TO_EDIT
        is_log = Allows.CUT_IF_LOG in self._allows and self._source.is_bulk
        return (is_large or is_log) and not self._looks_like_source

    def _lossless(self, budget: int | None) -> Form:
        if self._allows is not None:
            return self._other_form or self._own_lines
        form = self._source.lossless(self._tokenizer, self._given.tokens, budget)
        if self._for_model and form.text != self._given.text and self._looks_like_source:
            return self._own_lines
        return form

    def _cut(self, budget: int, query: Query, footer: str, pads: bool) -> Form:
        if self._allows is not None and not self._other_form:
            # One line cannot be cut by lines, whether it is an envelope or the file.
            opened = self._opened or (None if "\n" in self._given.text.strip() else self._unescaped)
            source = Source(opened) if opened else self._source
            units = source.split_own_lines(query, budget, self._tokenizer)
            for unit in units if opened else ():
                unit.line = 0  # the original, which `expand` reads, has other lines
            if opened and not self._opened and Allows.OTHER_FORM in self._allows:
                footer = "\n".join(filter(None, [_markers.other_form(), footer]))
        else:
            units = self._source.split(query, budget, self._tokenizer)
            footer = "\n".join(filter(None, [self._other_form and _markers.other_form(), footer]))
        text, _, tokens = select(units, query.score(units), budget, self._tokenizer, footer=footer, pads=pads)
        return Form(text, tokens)

    @cached_property
    def _own_lines(self) -> Form:
        """The shortest way to show a file's lines as they are."""
        text = self._opened or self._given.text
        text = (
            unpadded(text) if all(map(_numbers_are_added, self._files)) and is_numbered_read(text) else text
        )
        form = self._given.rewritten(text, self._tokenizer)
        return form if form.tokens < self._given.tokens else self._given

    @cached_property
    def _opened(self) -> str | None:
        """If a tool wrapped the file in JSON, that with the file's lines unescaped."""
        return self._unescaped if all(map(self._is_not_the_file, self._files)) else None

    def _is_not_the_file(self, read: Read) -> bool:
        """Whether JSON cannot be the file's own text. A fixture may look just like an envelope."""
        if read.is_numbered or names_language(read.path):
            return True
        holds_json = _JSON_IN_A_STRING.search(self._given.text, 0, _ENVELOPE_START)
        return bool(holds_json) and names_settings(read.path)

    @cached_property
    def _unescaped(self) -> str | None:
        text = self._given.text
        return unescaped(text) if self._for_model and _ENVELOPE.search(text, 0, _ENVELOPE_START) else None

    @cached_property
    def _other_form(self) -> Form | None:
        """For a data file that is too large to edit by hand."""
        if not self._allows or Allows.OTHER_FORM not in self._allows:
            return None
        if self._given.tokens <= _TOO_LARGE_TO_EDIT or self._own_lines.tokens <= _TOO_LARGE_TO_EDIT:
            return None
        if self._unescaped and self._tokenizer.count(self._unescaped) <= _TOO_LARGE_TO_EDIT:
            return None  # it may be an envelope's escapes that make it so large
        form = self._source.lossless(self._tokenizer, self._given.tokens, None)
        if form.tokens > _WORTH_ANOTHER_FORM * self._own_lines.tokens:
            return None
        return form.rewritten(f"{_markers.other_form()}\n{form.text}", self._tokenizer)

    @cached_property
    def _source(self) -> Source:
        kind = KINDS.fallback if self._is_binary else self._kind
        return Source(self._given.text, kind, for_model=self._for_model)

    @cached_property
    def _looks_like_source(self) -> bool:
        """For a read that the call does not give away."""
        text = self._given.text
        return self._source.is_exact or (has_line_numbers(text) and is_source(text))

    def _unchanged(self, kind: str, code: str, cause: str) -> Compressed:
        return self._result(self._given, kind, "unchanged", warnings=(Notice(code, cause),))

    def _result(
        self, form: Form, kind: str, method: str, ref: str | None = None, warnings: tuple[Notice, ...] = ()
    ) -> Compressed:
        step = Step(method=method, input_tokens=self._given.tokens, output_tokens=form.tokens)
        return Compressed(
            text=form.text,
            kind=kind,
            lossless=method != "cut",
            ref=ref,
            compression=(step,),
            warnings=warnings,
        )
