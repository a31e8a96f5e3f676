"""Where the caller's own code joins the loop."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

from tersely._errors import ConfigError
from tersely.models import Reply


@dataclass(frozen=True, kw_only=True)
class LoopHooks:
    """Each hook may be sync or async, and may return None to change nothing. Round trips count from 0."""

    before_llm_call: Callable[[list[Any], int], Any] | None = None
    """(messages, roundtrip), after summaries and compaction. A returned list becomes the history."""
    after_llm_call: Callable[[Reply, int], Any] | None = None
    """(reply, roundtrip). The reply has `finish_reason`, `usage`, `text` and `message`."""
    before_tool_exec: Callable[[str, dict[str, Any]], Any] | None = None
    """(name, arguments). Return {"skip": True, "result": "..."} to answer in the tool's place."""
    after_tool_exec: Callable[[str, str], Any] | None = None
    """(name, result). A returned string replaces the result."""
    on_roundtrip_complete: Callable[[int, int], Any] | None = None
    """(roundtrip, tokens_so_far), once the tools have run. Return {"stop": True} to end the run."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if (hook := getattr(self, field.name)) is not None and not callable(hook):
                raise ConfigError(f"{field.name} must be a function, not {hook!r}.")
