"""What a launch shares with the small processes that the agent starts for it."""

import json
import os
import sys
from datetime import timedelta
from typing import NamedTuple, Self

from tersely._errors import UnknownRefError
from tersely.store import DEFAULT_NAMESPACE, MemoryStore, RedisStore, SQLiteStore, Store

VARIABLE = "TERSELY_LAUNCH"  # not an argument, which others could read: a store's URL may hold a password
SERVER_NAME = "tersely"
_OWN = "launch"


def helper(job: str) -> list[str]:
    """The command for a job of `__main__`. With -P, a project's own json.py cannot stand in for Python's."""
    return [sys.executable, "-P", "-m", __name__.rpartition(".")[0], job]


class Setup(NamedTuple):
    location: str  # of the store
    namespace: str  # of the other commands
    result_budget: int | None
    tool_budgets: dict[str, int]
    exclude_tools: tuple[str, ...]
    keep_days: int

    @classmethod
    def inherited(cls) -> Self:
        return cls(*json.loads(os.environ[VARIABLE]))

    def as_variable(self) -> dict[str, str]:
        return {VARIABLE: json.dumps(self)}

    def as_public_variable(self) -> dict[str, str]:
        """Fit for an argument: where it may hold a password, only a reference to the variable."""
        return {VARIABLE: f"${{{VARIABLE}}}"} if "://" in self.location else self.as_variable()

    def store_options(self) -> list[str]:
        """For another command, as a model may be shown them. A URL may hold a password, so it is left out."""
        return [f"--namespace={self.namespace}", *[f"--store={self.location}"] * ("://" not in self.location)]

    def own_store(self) -> Store:
        return _own_store(self.location, self.namespace)

    def originals(self) -> Store:
        return Originals(_store(self.location, self.namespace), self.location)

    def check_store(self) -> None:
        """Raise unless it can be written to. Nothing is old enough to be deleted."""
        self.own_store().prune(timedelta.max)

    def prune(self) -> None:
        days = min(self.keep_days, timedelta.max.days)
        self.own_store().prune(timedelta(days=days))


class Originals(MemoryStore):
    """Reads those of `launch` too, since nobody can tell from a cut which command made it."""

    def __init__(self, shared: Store, location: str) -> None:
        super().__init__()
        self._shared, self._own = shared, _own_store(location, shared.namespace)

    def get(self, ref: str) -> str:
        try:
            return self._shared.get(ref)
        except UnknownRefError:
            return self._own.get(ref)


def _own_store(location: str, namespace: str) -> Store:
    """In a namespace of its own, so that pruning takes nothing from the other commands."""
    return _store(location, _OWN if namespace == DEFAULT_NAMESPACE else f"{namespace}.{_OWN}")


def _store(location: str, namespace: str) -> Store:
    return (RedisStore if "://" in location else SQLiteStore)(location, namespace=namespace)
