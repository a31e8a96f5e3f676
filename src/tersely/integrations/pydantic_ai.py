"""Pydantic AI: `Agent(model, capabilities=[TerselyCapability()])`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from tersely._extras import needs_extra
from tersely.conversation import (
    EXPAND_TOOL_DESCRIPTION,
    EXPAND_TOOL_NAME,
    Stage,
    drops_results,
    expand_tool_schema,
)
from tersely.integrations._retelling import Retelling
from tersely.integrations._shrinker import OnReport, Shrinker, is_not_stored, is_relays_expand
from tersely.store import Store

with needs_extra("pydantic-ai"):
    from pydantic_ai import FunctionToolset, ModelRetry, RunContext, Tool
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
    from pydantic_ai.messages import (
        CompactionPart,
        ModelMessage,
        ModelRequest,
        RetryPromptPart,
        SystemPromptPart,
        TextPart,
        ThinkingPart,
        ToolCallPart,
        ToolReturnPart,
        UserPromptPart,
    )
    from pydantic_ai.models import ModelRequestContext
    from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

__all__ = ["TerselyCapability"]

_SIGN_THINKING = ("anthropic", "bedrock")


@dataclass
class _ExpandingForServers(WrapperToolset[Any]):
    """Our expand tool also answers for the servers behind `tersely mcp`, whose own are not listed."""

    servers: list[AbstractToolset[Any]]

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        answer = await self.wrapped.call_tool(name, tool_args, ctx, tool)
        if is_relays_expand(name) and is_not_stored(answer):
            for server in self.servers:
                for other, theirs in (await server.get_tools(ctx)).items():
                    with suppress(ModelRetry):
                        if is_relays_expand(other):
                            return await server.call_tool(other, tool_args, ctx, theirs)
        return answer


class TerselyCapability(AbstractCapability[Any]):
    """Compresses the tool results that the model is sent, and gives it the expand tool.

    The run's messages keep the originals.
    """

    def __init__(
        self,
        store: Store | None = None,
        *,
        result_budget: int | None = None,
        exclude_tools: Sequence[str] = (),
        on_report: OnReport | None = None,
        stage: Stage | None = None,
    ) -> None:
        self.id = "tersely"  # by this id, one given to a run replaces the agent's
        self._shrinker = Shrinker.with_store(store, result_budget, exclude_tools, on_report, stage)

        def answer(**arguments: Any) -> str:
            return self._shrinker.expand(arguments)

        tool = Tool.from_schema(answer, EXPAND_TOOL_NAME, EXPAND_TOOL_DESCRIPTION, expand_tool_schema())
        self._toolset = FunctionToolset[Any]([tool] if self._shrinker.stores else [], id="tersely")

    @classmethod
    def get_serialization_name(cls) -> None:
        """A store and a callback cannot be written in an agent's spec."""

    @classmethod
    def combine(cls, capabilities: Sequence[AbstractCapability[Any]]) -> AbstractCapability[Any]:
        return capabilities[-1]

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    def get_toolset(self) -> FunctionToolset[Any]:
        return self._toolset

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any] | None:
        """An agent refuses two tools of one name."""
        servers = []

        def without_expand(leaf: AbstractToolset[Any]) -> AbstractToolset[Any]:
            if not any(kind.__name__ == "MCPToolset" for kind in type(leaf).__mro__):  # it needs an extra
                return leaf
            servers.append(leaf)
            return leaf.filtered(lambda _, tool: not is_relays_expand(tool.name))

        filtered = toolset.visit_and_replace(without_expand)
        return _ExpandingForServers(filtered, servers) if servers and self._shrinker.stores else None

    # Not before_model_request: a history processor listed later would save what that hook returns.
    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        retelling = _retold(request_context.messages)
        tools = request_context.model_request_parameters.function_tools
        settings = {**(request_context.model.settings or {}), **(request_context.model_settings or {})}
        body = retelling.request(
            can_expand=any(tool.name.endswith(EXPAND_TOOL_NAME) for tool in tools),
            drops_results=drops_results(settings),
            tool_choice=settings.get("tool_choice"),
            counted=_counted(request_context) if self._shrinker.stage else (),
        )
        compressed = await self._shrinker.ashrink(body, reports=request_context.attempt == 1)
        return replace(request_context, messages=_edited(request_context.messages, retelling, compressed))


def _counted(context: ModelRequestContext) -> list[object]:
    """What else the request holds, for a stage that counts all of it."""
    requests = [message for message in context.messages if isinstance(message, ModelRequest)]
    return [
        *(request.instructions for request in requests[-1:]),
        *(
            part.content
            for request in requests
            for part in request.parts
            if isinstance(part, SystemPromptPart)
        ),
        *(
            [tool.name, tool.description, tool.parameters_json_schema]
            for tool in context.model_request_parameters.function_tools
        ),
    ]


def _retold(messages: Sequence[ModelMessage]) -> Retelling:
    retelling = Retelling()
    for at, message in enumerate(messages):
        for index, part in enumerate(message.parts):
            place = at, index
            if isinstance(part, ToolReturnPart):
                retelling.answered(part.tool_call_id, _texts(part), place, part.files)
            elif isinstance(part, RetryPromptPart) and part.tool_name:
                retelling.answered(part.tool_call_id, [], place)
            elif isinstance(part, ToolCallPart):
                retelling.called(part.tool_call_id, part.tool_name, part.args or {}, place)
            elif isinstance(part, UserPromptPart):
                pieces = [part.content] if isinstance(part.content, str) else part.content
                text = "\n".join(piece for piece in pieces if isinstance(piece, str))
                files = [piece for piece in pieces if hasattr(piece, "media_type")]
                retelling.said("user", text, place, files)
            elif isinstance(part, TextPart):
                retelling.said("assistant", part.content, place)
            elif isinstance(part, ThinkingPart) and part.provider_name in _SIGN_THINKING:
                retelling.thought(part.content, place)
            elif isinstance(part, CompactionPart):
                retelling.compacted(place)
    return retelling


def _edited(history: Sequence[ModelMessage], retelling: Retelling, processed: Any) -> list[ModelMessage]:
    changes, messages = retelling.changes(processed), list[ModelMessage]()
    stay = {at for at, index in retelling.places if (at, index) not in changes.dropped}
    gone = {at for at, _ in changes.dropped} - stay
    for at, message in enumerate(history):
        parts: list[Any] = []
        for index, part in enumerate(message.parts):
            messages += map(ModelRequest.user_text_prompt, changes.notes.get((at, index), ()))
            if isinstance(part, ToolReturnPart) and (at, index) in changes.texts:
                parts.append(_with_texts(part, changes.texts[at, index]))
            elif isinstance(part, SystemPromptPart) or (
                at not in gone and (at, index) not in changes.dropped
            ):
                parts.append(part)
        if parts or not message.parts:
            edited: Any = message
            messages.append(replace(edited, parts=parts))
    return [*messages, *map(ModelRequest.user_text_prompt, changes.notes[None])]


def _texts(part: ToolReturnPart[Any, Any]) -> list[str]:
    """What the model would read of a result: one text, or beside files, one for each item."""
    if part.tool_kind is not None:  # the framework itself reads these, such as the hits of a tool search
        return []
    if part.files:
        items = part.content_items(mode="str", wrap_if_error=False)
        return [item if isinstance(item, str) else "" for item in items]
    return [part.model_response_str(wrap_if_error=False)]


def _with_texts(part: ToolReturnPart[Any, Any], texts: list[str]) -> ToolReturnPart[Any, Any]:
    if not part.files:
        return replace(part, content=texts[0])
    items = zip(part.content_items(), _texts(part), texts, strict=True)
    return replace(part, content=[item if new == old else new for item, old, new in items])
