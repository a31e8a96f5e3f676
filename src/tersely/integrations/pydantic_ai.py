"""Pydantic AI: `Agent(model, capabilities=[TerselyCapability()])`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tersely._extras import needs_extra
from tersely._tokens import DEFAULT_RESULT_BUDGET
from tersely.conversation import EXPAND_TOOL_DESCRIPTION, EXPAND_TOOL_NAME, ExpandTool, expand_tool_schema
from tersely.integrations._retelling import Retelling, provider_drops_results
from tersely.integrations._shrinker import OnReport, Shrinker
from tersely.store import MemoryStore, Store

with needs_extra("pydantic-ai"):
    from pydantic_ai import FunctionToolset, RunContext, Tool
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
    from pydantic_ai.messages import (
        CompactionPart,
        ModelMessage,
        TextPart,
        ToolCallPart,
        ToolReturnPart,
        UserPromptPart,
    )
    from pydantic_ai.models import ModelRequestContext

__all__ = ["TerselyCapability"]


class TerselyCapability(AbstractCapability[Any]):
    """Compresses the tool results that the model is sent, and gives it the expand tool.

    The run's messages keep the originals.
    """

    def __init__(
        self,
        store: Store | None = None,
        *,
        result_budget: int = DEFAULT_RESULT_BUDGET,
        exclude_tools: Sequence[str] = (),
        on_report: OnReport | None = None,
    ) -> None:
        self.id = "tersely"  # by this id, one given to a run replaces the agent's
        expand = ExpandTool(MemoryStore() if store is None else store)
        self._shrinker = Shrinker(expand.store, result_budget, exclude_tools, on_report)

        def answer(**arguments: Any) -> str:
            return expand.handle(arguments)

        tool = Tool.from_schema(answer, expand.name, EXPAND_TOOL_DESCRIPTION, expand_tool_schema())
        self._toolset = FunctionToolset[Any]([tool], id="tersely")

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

    # Not before_model_request: a history processor listed later would save what that hook returns.
    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        retelling = _retold(request_context.messages)
        tools = request_context.model_request_parameters.function_tools
        settings = {**(request_context.model.settings or {}), **(request_context.model_settings or {})}
        body = retelling.request(
            can_expand=any(tool.name.endswith(EXPAND_TOOL_NAME) for tool in tools),
            drops_results=provider_drops_results(settings),
        )
        compressed = await self._shrinker.ashrink(body, reports=request_context.attempt == 1)
        messages = list(request_context.messages)
        for (at, index), texts in retelling.edits(compressed):
            parts: list[Any] = list(messages[at].parts)
            parts[index] = _with_texts(parts[index], texts)
            messages[at] = replace(messages[at], parts=parts)
        return replace(request_context, messages=messages)


def _retold(messages: Sequence[ModelMessage]) -> Retelling:
    retelling = Retelling()
    for at, message in enumerate(messages):
        for index, part in enumerate(message.parts):
            if isinstance(part, ToolReturnPart):
                retelling.answered(part.tool_call_id, _texts(part), (at, index))
            elif isinstance(part, ToolCallPart):
                retelling.called(part.tool_call_id, part.tool_name, part.args or {})
            elif isinstance(part, UserPromptPart):
                pieces = [part.content] if isinstance(part.content, str) else part.content
                retelling.said("user", "\n".join(piece for piece in pieces if isinstance(piece, str)))
            elif isinstance(part, TextPart):
                retelling.said("assistant", part.content)
            elif isinstance(part, CompactionPart):
                retelling.compacted()
    return retelling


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
