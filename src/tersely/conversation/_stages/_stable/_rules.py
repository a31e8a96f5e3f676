"""What may be done to a new result: the stage's options, narrowed by what the request allows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from tersely.conversation._cache import digest

SMALLEST_BUDGET = 50


class Options(NamedTuple):
    budget: int | None
    tool_budgets: Mapping[str, int]
    excluded: frozenset[str]
    only_new: bool
    record: bool


@dataclass(frozen=True)
class Rules:
    cuts: bool
    points: bool
    budget: int | None = None  # None: the kind of content decides
    leaves_alone: bool = False

    @cached_property
    def name(self) -> str:
        """The same in every release, since records are found by it."""
        return digest(*map(str, (self.cuts, self.points, self.budget, self.leaves_alone))).hex()[:16]

    def without_cuts(self) -> "Rules":
        return replace(self, cuts=False, budget=None)
