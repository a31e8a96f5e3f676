"""What a launch shares with the small processes that the agent starts for it."""

import json
import os
import sys
from datetime import timedelta
from typing import NamedTuple, Self

from tersely.integrations.originals import Originals, launch_store, open_store
from tersely.store import Store

VARIABLE = "TERSELY_LAUNCH"  # not an argument, which others could read: a store's URL may hold a password
SERVER_NAME = "tersely"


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
    ranker: str = ""

    @classmethod
    def inherited(cls) -> Self:
        return cls(*json.loads(os.environ[VARIABLE]))

    def as_variable(self) -> dict[str, str]:
        return {VARIABLE: json.dumps(self)}

    def as_public_variable(self) -> dict[str, str]:
        """Fit for an argument: where it may hold a password, only a reference to the variable."""
        return {VARIABLE: f"${{{VARIABLE}}}"} if "://" in self.location else self.as_variable()

    def own_store(self) -> Store:
        return launch_store(self.location, self.namespace)

    def originals(self) -> Store:
        return Originals(open_store(self.location, self.namespace), self.location)

    def check_store(self) -> None:
        """Raise unless it can be written to. Nothing is old enough to be deleted."""
        self.own_store().prune(timedelta.max)

    def prune(self) -> None:
        days = min(self.keep_days, timedelta.max.days)
        self.own_store().prune(timedelta(days=days))
