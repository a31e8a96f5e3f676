"""Token counts. The only module that knows which tokenizer is used."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import toktok

from tersely._errors import ConfigError, InputError

DEFAULT_ENCODING = "o200k_base"
ENCODINGS = (DEFAULT_ENCODING, "cl100k_base")
MESSAGE_TOKENS = 4  # what providers put around each message
SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Tokenizer:
    encoding: str = DEFAULT_ENCODING

    def __post_init__(self) -> None:
        if self.encoding not in ENCODINGS:
            raise ConfigError(f"Unknown encoding {self.encoding!r}. Use one of: {', '.join(ENCODINGS)}.")

    def count(self, text: str) -> int:
        return self.count_each([text])[0]

    def count_each(self, texts: Sequence[str]) -> list[int]:
        try:
            counts: list[int] = toktok.batch_count(texts, self.encoding, threads=1)
        except UnicodeEncodeError:
            counts = toktok.batch_count(map(without_surrogates, texts), self.encoding, threads=1)
        return counts

    def head(self, text: str, tokens: int) -> str:
        """Return the start of `text` that holds at most `tokens` tokens."""
        return text[: len(toktok.truncate(without_surrogates(text), tokens, self.encoding)[0])]


def without_surrogates(text: str) -> str:
    """A lone surrogate has no UTF-8. One character stands in for one, so offsets hold."""
    return SURROGATE.sub("\ufffd", text)


def require_text(text: object) -> None:
    if not isinstance(text, str):
        raise InputError(f"Expected text (str), not {type(text).__name__}.")


def count_tokens(text: str, *, encoding: str = DEFAULT_ENCODING) -> int:
    """Count the tokens in `text`, offline."""
    require_text(text)
    return Tokenizer(encoding).count(text)


def fair_share(sizes: Sequence[int], budget: int) -> int:
    """The budget for each of several texts: small ones stay whole, and large ones share the rest."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := budget // (len(sizes) - done)):
            return share
        budget -= size
    return max(sizes, default=0)
