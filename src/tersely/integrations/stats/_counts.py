"""What is counted, for one tool or for whole requests."""

WHOLE_REQUESTS = ""  # in place of a tool's name


class Counts:
    """A plain class, since `dataclasses` takes as long to import as Python does to start."""

    # Tokens count each time that they are sent. Expansions are in `tokens_after`, and not in `tokens_before`.
    tokens_before: int = 0
    tokens_after: int = 0
    expanded_tokens: int = 0
    # Each of these counts once, however many requests repeat it.
    requests: int = 0
    results: int = 0
    cuts: int = 0
    cuts_expanded: int = 0
    # The tokens that the provider's cache would read and write, from which the bill follows.
    cached_before: int = 0
    fresh_before: int = 0
    cached_after: int = 0
    fresh_after: int = 0

    def __init__(self, **counts: int) -> None:
        for name, count in counts.items():
            setattr(self, name, getattr(self, name) + count)

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(**{name: getattr(self, name) + getattr(other, name) for name in NAMES})

    @property
    def tokens_saved(self) -> int:
        """Signed: negative where expansions cost more than the cuts saved."""
        return self.tokens_before - self.tokens_after

    @property
    def share_saved(self) -> float:
        return self.tokens_saved / self.tokens_before if self.tokens_before else 0.0


NAMES = tuple(Counts.__annotations__)
