"""compress(): the lossless form if it fits, and otherwise a marked cut."""

from collections.abc import Callable, Sequence

from tersely import _markers
from tersely._errors import ConfigError, require_int
from tersely._tokens import DEFAULT_ENCODING
from tersely.content._cutting.ranking.meaning import Ranker, Ranking
from tersely.content._files.names import Read
from tersely.content._parsed_text import Compressed, ParsedText
from tersely.content._parsers.parse import KINDS
from tersely.store import Store, require_store


def compress(
    text: str,
    *,
    query: str | None = None,
    budget: int | None = None,
    kind: str | None = None,
    store: Store | None = None,
    encoding: str = DEFAULT_ENCODING,
    ranker: Ranker | None = None,
) -> Compressed:
    """Make `text` smaller. Nothing is lost unless its lossless form has more than `budget` tokens.

    What is cut then is what matters least to `query`. Every gap is marked, and the original is saved
    in `store`, if there is one, for `expand`. `kind` overrides the detected kind of content.
    A `ranker` scores passages for the query, and is blended with the ranking by words.
    """
    return shrink(text, query=query, budget=budget, kind=kind, store=store, encoding=encoding, ranker=ranker)


def shrink(
    text: str,
    *,
    query: str | None = None,
    budget: int | None = None,
    kind: str | None = None,
    store: Store | None = None,
    encoding: str = DEFAULT_ENCODING,
    ranker: Ranker | None = None,
    files: Sequence[Read] = (),
    recovery: Callable[[str], str] = _markers.full_text,
) -> Compressed:
    """compress(), for a text that may be a read of `files`, with `recovery` to word where its original is."""
    check_options(query, budget, kind, store)
    return ParsedText(text, kind=kind, encoding=encoding, files=files).compress(
        budget, query, store, recovery, ranking=Ranking(ranker)
    )


def check_options(query: object, budget: object, kind: object, store: object) -> None:
    if query is not None and not isinstance(query, str):
        raise ConfigError(f"query must be a string, not {type(query).__name__}.")
    if budget is not None:
        require_int("budget", budget)
    if kind is not None and (not isinstance(kind, str) or kind not in KINDS):
        raise ConfigError(f"Unknown kind {kind!r}. Use one of: {', '.join(KINDS)}.")
    if store is not None:
        require_store(store)
