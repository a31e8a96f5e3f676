"""What every stage works on: a whole request."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tersely._errors import StoreError
from tersely.conversation._expand_tool import is_expand_tool
from tersely.conversation._transcript import Transcript
from tersely.conversation._wire.base import field, string
from tersely.conversation._wire.formats import WIRES
from tersely.conversation._wire.tools import Toolbox, tools_of

_SYSTEM_KEYS = ("system", "instructions", "systemInstruction", "system_instruction")
_KEPT_BY_PROVIDER = ("thread", "previous_response_id", "conversation")


@dataclass(frozen=True)
class Request:
    messages: Any
    tools: Any = None  # None: the caller did not say, and answers for the expand tool
    system: Any = None
    model: str = ""
    drops_results: bool = False  # the provider may remove old results by itself
    is_continued: bool = False  # the provider holds the earlier messages
    is_thread: bool = False  # and may ask for them again, as Anthropic does when it has lost a thread
    _faults: dict[int, list[StoreError]] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(cls, body: Mapping[str, Any]) -> "Request":
        """Read a body in any wire format."""
        return cls(
            body.get(messages_key(body) or ""),
            tools=tools_of(body) or [],
            system=next(filter(None, map(body.get, _SYSTEM_KEYS)), None),
            model=string(body, "model") or string(body, "modelId"),
            drops_results=drops_results(body.get("context_management")) or body.get("truncation") == "auto",
            is_continued=any(map(body.get, _KEPT_BY_PROVIDER)),
            is_thread=bool(body.get("thread")),
        )

    def faults_of(self, store: object) -> list[StoreError]:
        """Shared by the stages of one request, so that only the first waits for a store that is down."""
        return self._faults.setdefault(id(store), [])

    @cached_property
    def transcript(self) -> Transcript:
        return Transcript(self.messages)

    @cached_property
    def toolbox(self) -> Toolbox:
        return Toolbox.of(self.tools, self.transcript.views)

    @cached_property
    def can_expand(self) -> bool:
        """Whether the model can get back what is cut."""
        return self.tools is None or (not self.is_thread and any(map(is_expand_tool, self.toolbox.offered)))


def messages_key(body: object) -> str | None:
    keys = (wire.messages_key for wire in WIRES.values())
    return next((key for key in keys if key in body), None) if isinstance(body, Mapping) else None


def drops_results(context_management: object) -> bool:
    """An edit that we do not know is taken to drop results: a pointer to them would dangle."""
    edits = field(context_management, "edits")
    if not isinstance(edits, list | tuple):
        return bool(context_management)
    return not all(string(edit, "type").startswith("clear_thinking") for edit in edits)
