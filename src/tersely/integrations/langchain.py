"""LangChain: `create_agent(model, tools, middleware=[TerselyMiddleware()])`."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from tersely._extras import needs_extra
from tersely._tokens import DEFAULT_RESULT_BUDGET
from tersely.conversation import EXPAND_TOOL_DESCRIPTION, ExpandTool, expand_tool_schema
from tersely.integrations._retelling import Retelling, provider_drops_results
from tersely.integrations._shrinker import OnReport, Shrinker
from tersely.store import MemoryStore, Store

with needs_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
    from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
    from langchain_core.tools import StructuredTool

__all__ = ["TerselyMiddleware"]


class TerselyMiddleware(AgentMiddleware[Any, Any, Any]):
    """Compresses the tool results that the model is sent, and gives it the expand tool.

    The agent's state keeps the originals. List this last, so that other middleware sees them too.
    """

    def __init__(
        self,
        store: Store | None = None,
        *,
        result_budget: int = DEFAULT_RESULT_BUDGET,
        exclude_tools: Sequence[str] = (),
        on_report: OnReport | None = None,
    ) -> None:
        expand = ExpandTool(MemoryStore() if store is None else store)
        self._shrinker = Shrinker(expand.store, result_budget, exclude_tools, on_report)
        self.tools = [
            StructuredTool(
                name=expand.name,
                description=EXPAND_TOOL_DESCRIPTION,
                args_schema=expand_tool_schema(),
                func=lambda **arguments: expand.handle(arguments),
            )
        ]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        retelling = _retold(request.messages)
        return handler(_edited(request, retelling, self._shrinker.shrink(self._body(request, retelling))))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        retelling = _retold(request.messages)
        compressed = await self._shrinker.ashrink(self._body(request, retelling))
        return await handler(_edited(request, retelling, compressed))

    def _body(self, request: ModelRequest[Any], retelling: Retelling) -> dict[str, Any]:
        # Another middleware may have taken the tool away, or a tool of the same name its place.
        can_expand = any(tool is self.tools[0] for tool in request.tools)
        settings = {**vars(request.model), **request.model_settings}
        return retelling.request(can_expand=can_expand, drops_results=provider_drops_results(settings))


def _retold(messages: Sequence[AnyMessage]) -> Retelling:
    retelling = Retelling()
    for at, message in enumerate(messages):
        if isinstance(message, ToolMessage):
            retelling.answered(message.tool_call_id, [_text(block) for block in _blocks(message)], at)
        elif isinstance(message, HumanMessage):
            retelling.said("user", str(message.text))
        elif isinstance(message, AIMessage):
            if any(_kind(block) == "compaction" for block in _blocks(message)):
                retelling.compacted()
            retelling.said("assistant", str(message.text))
            for call in message.tool_calls:
                retelling.called(call["id"] or "", call["name"], call["args"])
    return retelling


def _edited(request: ModelRequest[Any], retelling: Retelling, compressed: Any) -> ModelRequest[Any]:
    messages = list(request.messages)
    for at, texts in retelling.edits(compressed):
        message = messages[at]
        blocks = [_with_text(block, text) for block, text in zip(_blocks(message), texts, strict=True)]
        content = blocks[0] if isinstance(message.content, str) else blocks
        messages[at] = message.model_copy(update={"content": content})
    return request.override(messages=messages)


def _blocks(message: AnyMessage) -> list[Any]:
    return [message.content] if isinstance(message.content, str) else message.content


def _kind(block: str | dict[str, Any]) -> object:
    return "text" if isinstance(block, str) else block.get("type")


def _text(block: str | dict[str, Any]) -> str:
    if isinstance(block, str):
        return block
    return block.get("text", "") if _kind(block) == "text" else ""


def _with_text(block: str | dict[str, Any], text: str) -> str | dict[str, Any]:
    if text == _text(block):
        return block
    return text if isinstance(block, str) else {**block, "text": text}
