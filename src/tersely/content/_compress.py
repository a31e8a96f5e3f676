"""compress(): the lossless form if it fits, and otherwise a marked cut."""

from collections.abc import Callable
from dataclasses import dataclass

from tersely import _markers
from tersely._errors import ConfigError, StoreError, require_int
from tersely._report import Notice, Report, Step
from tersely._tokens import DEFAULT_ENCODING, Tokenizer, require_text
from tersely.content._engine import Query, select
from tersely.content._kinds import KINDS
from tersely.content._line_numbers import unnumbered
from tersely.content._source import Source
from tersely.content._text import MAX_INPUT_BYTES, is_binary, refuse_oversize
from tersely.store import Store, require_store

_SOURCE_SAMPLE = 20_000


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
    return shrink(text, query=query, budget=budget, kind=kind, store=store, encoding=encoding)


def shrink(
    text: str,
    *,
    query: str | None = None,
    budget: int | None = None,
    kind: str | None = None,
    store: Store | None = None,
    encoding: str = DEFAULT_ENCODING,
    for_model: bool = False,
    recovery: Callable[[str], str] = _markers.full_text,
) -> Compressed:
    """compress(), for the other layers. `recovery` words the marker that names the original."""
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
        source = Source(text, KINDS.by_name()[kind] if kind else None, for_model=for_model)
        output, output_size = source.lossless(tokenizer, size, budget)
        method, ref = "unchanged" if output == text else "lossless", None
        if budget is not None and output_size > budget:
            asked = Query(query)
            units = source.split(asked, budget, tokenizer)
            ref = store.put(text) if store else None
            footer = recovery(ref) if ref else ""
            output, _ = select(units, asked.score(units), budget, tokenizer, footer=footer)
            method, output_size = "cut", tokenizer.count(output)
    except ConfigError:
        raise
    except StoreError as error:
        return unchanged(source.kind.name, Notice("store-failed", f"Nothing was cut. {error}"))
    except Exception as error:  # a fault of ours must never cost the caller their tool's output
        warning = Notice("compression-failed", f"The input was left as it is: {error!r}")
        return unchanged(KINDS.fallback.name, warning)
    return Compressed(
        text=output,
        kind=source.kind.name,
        lossless=method != "cut",
        ref=ref,
        compression=(Step(method=method, input_tokens=size, output_tokens=output_size),),
        warnings=tuple(source.warnings),
    )


def detect_kind(text: str) -> str:
    return Source(text).kind.name


def is_source(text: str) -> bool:
    """Whether the lines are those of a file that may be edited, even if a tool numbered or wrapped them."""
    return "\n" in text and Source("\n".join(map(unnumbered, text[:_SOURCE_SAMPLE].split("\n")))).is_exact


def _utf8_size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def _check_options(query: object, budget: object, kind: object, store: object) -> None:
    if query is not None and not isinstance(query, str):
        raise ConfigError(f"query must be a string, not {type(query).__name__}.")
    if budget is not None:
        require_int("budget", budget)
    if kind is not None and (not isinstance(kind, str) or kind not in KINDS.by_name()):
        raise ConfigError(f"Unknown kind {kind!r}. Use one of: {', '.join(sorted(KINDS.by_name()))}.")
    if store is not None:
        require_store(store)
