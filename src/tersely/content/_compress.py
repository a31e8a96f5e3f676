"""compress(): the lossless form if it fits, and otherwise a marked cut."""

from dataclasses import dataclass

from tersely._errors import ConfigError, InputError, StoreError, require_int
from tersely._report import Notice, Report, Step
from tersely._tokens import DEFAULT_ENCODING, Tokenizer, require_text
from tersely.content import _markers
from tersely.content._json import JSON, holds_table_form, parse_document
from tersely.content._kinds import KINDS, detect, is_mostly_code
from tersely.content._lines import has_other_numbers
from tersely.content._log import LOG
from tersely.content._plain import TEXT
from tersely.content._prose import PROSE
from tersely.content._rank import score
from tersely.content._select import select
from tersely.content._text import BOM, Text, clean, is_binary, is_coloured
from tersely.content._units import Kind, Request, Unit
from tersely.store import Store
from tersely.store._base import require_store

MAX_INPUT_BYTES = 64 * 2**20


@dataclass(frozen=True, kw_only=True)
class Compressed(Report):
    text: str
    kind: str
    lossless: bool = True
    ref: str | None = None


def compress(
    text: str,
    *,
    query: str | None = None,
    budget: int | None = None,
    kind: str | None = None,
    store: Store | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> Compressed:
    """Make `text` smaller. Nothing is lost unless its lossless form has more than `budget` tokens.

    What is cut then is what matters least to `query`. Every gap is marked, and the original is saved
    in `store`, if there is one, for `expand`. `kind` overrides the detected kind of content.
    """
    _check_options(query, budget, kind, store)
    tokenizer = Tokenizer(encoding)
    require_text(text)
    refuse_oversize(len(text) if text.isascii() or len(text) > MAX_INPUT_BYTES else _utf8_size(text))
    size = tokenizer.count(text)

    def unchanged(name: str, warning: Notice) -> Compressed:
        step = Step(method="unchanged", input_tokens=size, output_tokens=size)
        return Compressed(text=text, kind=name, compression=(step,), warnings=(warning,))

    if is_binary(text):
        return unchanged(
            "binary", Notice("binary", "The input is binary, not text, so it was left as it is.")
        )
    try:
        source = Source(text, KINDS[kind] if kind else None)
        output, output_size = source.lossless(tokenizer, size, budget)
        method, ref = "unchanged" if output == text else "lossless", None
        if budget is not None and output_size > budget:
            units = source.split(Request(query or "", budget, tokenizer))
            ref = store.put(text) if store else None
            footer = _markers.full_text(ref) if ref else ""
            output, _ = select(units, score(units, query or ""), budget, tokenizer, footer=footer)
            method, output_size = "cut", tokenizer.count(output)
    except ConfigError:
        raise
    except StoreError as error:
        return unchanged(source.kind.name, Notice("store-failed", f"Nothing was cut. {error}"))
    except Exception as error:  # a fault of ours must never cost the caller their tool's output
        return unchanged(TEXT.name, Notice("compression-failed", f"The input was left as it is: {error!r}"))
    return Compressed(
        text=output,
        kind=source.kind.name,
        lossless=method != "cut",
        ref=ref,
        compression=(Step(method=method, input_tokens=size, output_tokens=output_size),),
        warnings=tuple(source.warnings),
    )


def detect_kind(text: str) -> str:
    """The name of the kind of content. Source code is "code" even inside a tool's wrapping."""
    source = Source(text)
    return "code" if source.is_exact else source.kind.name


def refuse_oversize(size: int) -> None:
    if size > MAX_INPUT_BYTES:
        raise InputError(f"The input is larger than {MAX_INPUT_BYTES >> 20} MB. Filter or split it first.")


def _utf8_size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def _check_options(query: object, budget: object, kind: object, store: object) -> None:
    if query is not None and not isinstance(query, str):
        raise ConfigError(f"query must be a string, not {type(query).__name__}.")
    if budget is not None:
        require_int("budget", budget)
    if kind is not None and (not isinstance(kind, str) or kind not in KINDS):
        raise ConfigError(f"Unknown kind {kind!r}. Use one of: {', '.join(sorted(KINDS))}.")
    if store is not None:
        require_store(store)


class Source:
    """A text with its kind, as that kind sees it."""

    def __init__(self, given: str, kind: Kind | None = None) -> None:
        self.warnings: list[Notice] = []
        self._given = given
        self._chosen_kind = kind
        self._is_coloured = is_coloured(given)
        self._text = clean(given)
        try:
            self.kind = kind or detect(self._text)
            if kind is JSON and not JSON.detect(self._text):
                raise InputError("The input is not a valid JSON object or list.")
        except InputError as error:
            self._treat_as_text(error)
        if self._is_coloured and not kind and self.kind in (TEXT, PROSE):
            self.kind = LOG
        self.is_exact = is_mostly_code(self.kind, self._text)
        if self.is_exact and len(self._text) != len(given):
            self._text = Text(given.lstrip(BOM))

    def lossless(self, tokenizer: Tokenizer, given_size: int, budget: int | None) -> tuple[str, int]:
        """The cheapest form that loses nothing and would not change if compressed again, and its tokens."""
        given, text = self._given, self._text
        if self._is_our_output():
            return given, given_size
        forms = list(dict.fromkeys([text, *self.kind.lossless_forms(text)]))
        sizes = [given_size if form == given else tokenizer.count(form) for form in forms]
        for size, _, form in sorted(zip(sizes, range(len(forms)), forms, strict=True)):
            if form is text and not self._is_coloured:
                # Text that is otherwise unchanged keeps its line ends, unless they alone break the budget.
                kept = given.lstrip(BOM)
                kept_size = size if kept == text else given_size if kept == given else tokenizer.count(kept)
                if budget is None or kept_size <= budget:
                    form, size = kept, kept_size
            if size > given_size or form == given:
                break
            if (budget is not None and size > budget) or self._is_final(form, size, tokenizer):
                return str(form), size
        return given, given_size

    def split(self, request: Request) -> list[Unit]:
        try:
            units = self.kind.split(self._text, request)
        except InputError as error:
            self._treat_as_text(error)
            units = []
        units = units or TEXT.split(self._text, request)
        if has_other_numbers(self._text):
            for unit in units:
                unit.line = 0  # a range in a marker would be taken for the numbers on show
        return units

    def _treat_as_text(self, error: InputError) -> None:
        self.kind = TEXT
        self.warnings.append(Notice("treated-as-text", f"{error} It was treated as plain text."))

    def _is_our_output(self) -> bool:
        """Adding our notation to a text that already has some would leave no way to tell the two apart."""
        if not _markers.has_marker(self._text) and not holds_table_form(self._text):
            return False
        return self.kind is not JSON or not parse_document(self._text)

    def _is_final(self, form: str, size: int, tokenizer: Tokenizer) -> bool:
        if self.kind is JSON and (form.startswith(("{", '["', "[{")) or holds_table_form(form)):
            return True
        again = Source(form, self._chosen_kind)
        if again._is_our_output():
            return True
        if again._is_coloured and not again.is_exact:
            return False
        size = size if again._text == form else tokenizer.count(again._text)
        return all(tokenizer.count(other) >= size for other in again.kind.lossless_forms(again._text))
