"""LangChain: `create_agent(model, tools, middleware=[TerselyMiddleware()])`, and `TerselyCompressor`."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from tersely._extras import needs_extra
from tersely.content import Ranker, compress_documents
from tersely.conversation import (
    EXPAND_TOOL_DESCRIPTION,
    EXPAND_TOOL_NAME,
    Stage,
    drops_results,
    expand_tool_schema,
)
from tersely.integrations._retelling import Retelling
from tersely.integrations._shrinker import OnReport, Shrinker, log_warnings
from tersely.store import Store

with needs_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
    from langchain_core.documents import BaseDocumentCompressor, Document
    from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
    from langchain_core.tools import BaseTool, StructuredTool
    from pydantic import ConfigDict, PositiveInt

__all__ = ["TerselyCompressor", "TerselyMiddleware"]


class TerselyCompressor(BaseDocumentCompressor):
    """Fits retrieved documents into `budget` tokens. Each keeps its ID and metadata; emptied ones go."""

    model_config = ConfigDict(arbitrary_types_allowed=True, extra="forbid")

    budget: PositiveInt
    ranker: Ranker | None = None
    store: Store | None = None

    def compress_documents(
        self, documents: Sequence[Document], query: str, callbacks: Any = None
    ) -> list[Document]:
        texts = [document.page_content for document in documents]
        result = compress_documents(
            texts, query=query, budget=self.budget, ranker=self.ranker, store=self.store
        )
        log_warnings(result)
        pairs = zip(documents, result.texts, strict=True)
        return [document.model_copy(update={"page_content": text}) for document, text in pairs if text]


class TerselyMiddleware(AgentMiddleware[Any, Any, Any]):
    """Compresses the tool results that the model is sent, and gives it the expand tool.

    The agent's state keeps the originals. List this last, so that other middleware sees them too.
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
        self._shrinker = Shrinker.with_store(store, result_budget, exclude_tools, on_report, stage)
        self.tools = [
            StructuredTool(
                name=EXPAND_TOOL_NAME,
                description=EXPAND_TOOL_DESCRIPTION,
                args_schema=expand_tool_schema(),
                func=lambda **arguments: self._shrinker.expand(arguments),
            )
        ] * bool(self._shrinker.stores)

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
        can_expand = any(tool is ours for tool in request.tools for ours in self.tools)
        settings = {**vars(request.model), **request.model_settings}
        # Only a stage of the caller's choice counts the whole request.
        counted = [request.system_prompt, *map(_schema, request.tools)] if self._shrinker.stage else []
        return retelling.request(
            can_expand=can_expand,
            drops_results=drops_results(settings),
            counted=counted,
            tool_choice=request.tool_choice,
        )


def _schema(tool: BaseTool | dict[str, Any]) -> object:
    return tool if isinstance(tool, dict) else [tool.name, tool.description, tool.args]


def _retold(messages: Sequence[AnyMessage]) -> Retelling:
    """A place is the index of a message, or for its thinking, that index in a tuple."""
    retelling = Retelling()
    for at, message in enumerate(messages):
        if isinstance(message, ToolMessage):
            retelling.answered(
                message.tool_call_id, [_text(block) for block in _blocks(message)], at, _images(message)
            )
        elif isinstance(message, HumanMessage):
            retelling.said("user", str(message.text), at, _images(message))
        elif isinstance(message, AIMessage):
            if any(_kind(block) == "compaction" for block in _blocks(message)):
                retelling.compacted(at)
            if thinking := [block for block in _blocks(message) if _is_signed(block)]:
                retelling.thought("".join(block.get("thinking", "") for block in thinking), (at,))
            retelling.said("assistant", str(message.text), at)
            for call in message.tool_calls:
                retelling.called(call["id"] or "", call["name"], call["args"], at)
    return retelling


def _edited(request: ModelRequest[Any], retelling: Retelling, processed: Any) -> ModelRequest[Any]:
    changes, messages = retelling.changes(processed), list[AnyMessage]()
    for at, message in enumerate(request.messages):
        messages += map(HumanMessage, changes.notes[at,] + changes.notes[at])
        if at in changes.texts:
            blocks = list(map(_with_text, _blocks(message), changes.texts[at]))
            content = blocks[0] if isinstance(message.content, str) else blocks
            message = message.model_copy(update={"content": content})
        elif (at,) in changes.dropped:
            blocks = [block for block in _blocks(message) if not _is_signed(block)]
            message = message.model_copy(update={"content": blocks})
        if at not in changes.dropped:
            messages.append(message)
    return request.override(messages=[*messages, *map(HumanMessage, changes.notes[None])])


def _is_signed(block: str | dict[str, Any]) -> bool:
    return _kind(block) in ("thinking", "redacted_thinking")


def _blocks(message: AnyMessage) -> list[Any]:
    return [message.content] if isinstance(message.content, str) else message.content


def _images(message: AnyMessage) -> list[Any]:
    return [block for block in _blocks(message) if _kind(block) in ("image", "image_url")]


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
