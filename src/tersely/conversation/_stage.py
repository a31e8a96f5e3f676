"""What every stage is: a message list in, a message list and a report out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from tersely._errors import ConfigError
from tersely._report import Report
from tersely.models import Usage


@dataclass(frozen=True, kw_only=True)
class StageResult(Report):
    """`messages` is what to send. `usage` is what a summarising model was billed for in this call."""

    messages: list[Any]
    usage: Usage = field(default_factory=Usage)


@runtime_checkable
class Stage(Protocol):
    def process(self, messages: Sequence[Any]) -> StageResult: ...

    async def aprocess(self, messages: Sequence[Any]) -> StageResult: ...


def require_stage(name: str, stage: object) -> None:
    if isinstance(stage, type) or not isinstance(stage, Stage):
        raise ConfigError(f"{name} must be a stage, such as StableCompressor(), not {stage!r}.")


def tool_names(names: object) -> frozenset[str]:
    if not isinstance(names, list | tuple | set | frozenset) or not all(isinstance(n, str) for n in names):
        raise ConfigError(f"exclude_tools must be a list of tool names, not {names!r}.")
    return frozenset(names)
