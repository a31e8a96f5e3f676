"""What the summaries of results and of whole messages share: their size, and the markers below them."""

from tersely._errors import InputError
from tersely._markers import also_named, counted, full_text, omitted
from tersely._tokens import Tokenizer
from tersely.content import compress
from tersely.conversation._summary._fact_check import left_out

_MAX_PUT_BACK_TOKENS = 300


def identifier_lines(summary: str, source: str) -> list[str]:
    """Ways to account for the identifiers that `summary` left out, the most useful first."""
    missing = left_out(summary, source)
    if not missing:
        return [""]
    how_many = omitted(counted(len(missing), "more identifier"))
    listed = also_named(missing)
    return [listed, how_many] if Tokenizer().count(listed) <= _MAX_PUT_BACK_TOKENS else [how_many]


def marked(*lines: str, ref: str | None) -> str:
    return "\n".join(filter(None, (*lines, ref and full_text(ref))))


def fitted(text: str, tokens: int, query: str) -> str:
    """`text` as it is if it fits, and otherwise what matters most in it."""
    if Tokenizer().count(text) <= tokens:
        return text
    try:
        text = compress(text, query=query or None, budget=tokens).text
    except InputError:  # too large even for that
        text = text[: 16 * tokens]
    return Tokenizer().head(text, tokens)
