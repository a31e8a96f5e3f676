"""What is counted, for one tool or for whole requests."""

WHOLE_REQUESTS = ""  # in place of a tool's name
SHADOW, HOLDOUT = "shadow", "holdout"  # in place of a command, for what the proxy sent unchanged

# A bill is amounts by the model, the least size of the request, what they are of, and their kind.
# Beside the parts of a request and the codes of warnings, they may be of these.
WITHOUT_US, REPLIES, REQUESTS, CONVERSATION = "without tersely", "replies", "requests", "conversation "
REPORTED, ESTIMATED, STARTS = "reported", "estimated", "starts"  # kinds that count requests
Bill = dict[tuple[str, int, str, str], float]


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

    def __init__(self, **counts: int) -> None:
        self.bill: Bill = {}
        for name, count in counts.items():
            setattr(self, name, getattr(self, name) + count)

    def __add__(self, other: "Counts") -> "Counts":
        return Counts().__iadd__(self).__iadd__(other)

    def __iadd__(self, other: "Counts") -> "Counts":
        for name in NAMES:
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for key, amount in other.bill.items():
            self.bill[key] = self.bill.get(key, 0) + amount
        return self

    def without_conversations(self) -> "Counts":
        counts = Counts(**{name: getattr(self, name) for name in NAMES})
        counts.bill = {
            key: amount for key, amount in self.bill.items() if not key[2].startswith(CONVERSATION)
        }
        return counts

    @property
    def tokens_saved(self) -> int:
        """Signed: negative where expansions cost more than the cuts saved."""
        return self.tokens_before - self.tokens_after

    @property
    def share_saved(self) -> float:
        return self.tokens_saved / self.tokens_before if self.tokens_before else 0.0


NAMES = tuple(Counts.__annotations__)
