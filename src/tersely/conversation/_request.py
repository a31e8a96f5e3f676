"""What every stage works on: a whole request."""

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tersely._errors import StoreError
from tersely.conversation._expand_tool import is_expand_tool
from tersely.conversation._transcript import Transcript
from tersely.conversation._wire.base import field, items, string
from tersely.conversation._wire.formats import WIRES
from tersely.conversation._wire.tools import Toolbox, chosen_tools, tool_choice_of, tools_of

_SYSTEM_KEYS = ("system", "instructions", "systemInstruction", "system_instruction")
_KEPT_BY_PROVIDER = ("thread", "previous_response_id", "conversation", "previous_interaction_id")
# Settings that hold further settings.
_PASSED_ON = re.compile(
    r"extra_(?:args|body)|(?:model_)?kwargs|options|.*additional_?model_?requests?_?fields", re.I
)


@dataclass(frozen=True)
class Request:
    messages: Any
    tools: Any = None  # None: the caller did not say, and answers for the expand tool
    system: Any = None
    model: str = ""
    drops_results: bool = False  # the provider may remove old results by itself
    is_continued: bool = False  # the provider holds the earlier messages
    is_thread: bool = False  # and may ask for them again, as Anthropic does when it has lost a thread
    tool_choice: Any = None
    # The texts of each result that an earlier stage shrank, by its call's ID and its new texts.
    originals: dict[tuple[str, ...], tuple[str, ...]] = dataclasses.field(default_factory=dict)
    # The messages as a later stage will send them, which then sees to it that the running exchange fits.
    as_sent: Any = None
    _faults: dict[int, list[StoreError]] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(cls, body: Mapping[str, Any]) -> "Request":
        """Read a body in any wire format."""
        return cls(
            body.get(messages_key(body) or ""),
            tools=tools_of(body) or [],
            system=next(filter(None, map(body.get, _SYSTEM_KEYS)), None),
            model=string(body, "model") or string(body, "modelId"),
            drops_results=drops_results(body),
            is_continued=any(map(body.get, _KEPT_BY_PROVIDER)),
            is_thread=bool(body.get("thread")),
            tool_choice=tool_choice_of(body),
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
        """Whether the model can get back, in its reply to this very request, what is cut."""
        if not self.offers_expand or (chosen := chosen_tools(self.tool_choice)) is None:
            return self.offers_expand
        return any(tool.name in chosen for tool in self.toolbox.offered if is_expand_tool(tool))

    @cached_property
    def offers_expand(self) -> bool:
        return self.tools is None or (not self.is_thread and any(map(is_expand_tool, self.toolbox.offered)))


def messages_key(body: object) -> str | None:
    keys = (wire.messages_key for wire in WIRES.values())
    return next((key for key in keys if key in body), None) if isinstance(body, Mapping) else None


def drops_results(settings: Mapping[str, Any]) -> bool:
    """Whether a request, or a framework's settings for one, let the provider remove old results."""
    return any(
        _setting_drops_results(str(name), value) for name, value in settings.items() if value is not None
    )


def _setting_drops_results(name: str, value: object) -> bool:
    # Frameworks put the provider's name before a setting's.
    if name.endswith("context_management"):
        return _edits_drop_results(value)
    if name.endswith("truncation"):
        return value == "auto"
    if name.endswith("transforms"):  # OpenRouter's, which also has it as a plugin
        return "middle-out" in items(value)
    if name.endswith("plugins"):
        plugins = (each for each in items(value) if field(each, "enabled") is not False)
        return any(string(plugin, "id") == "context-compression" for plugin in plugins)
    if name == "num_ctx":
        return True
    return isinstance(value, Mapping) and bool(_PASSED_ON.fullmatch(name)) and drops_results(value)


def _edits_drop_results(context_management: object) -> bool:
    """An edit that we do not know is taken to drop results: a pointer to them would dangle."""
    edits = field(context_management, "edits")
    if not isinstance(edits, list | tuple):
        return bool(context_management)
    return not all(string(edit, "type").startswith("clear_thinking") for edit in edits)
