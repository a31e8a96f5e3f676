"""What the result of a tool becomes.

A result may say the same thing twice, in `content` and in `structuredContent`, and hosts differ in which
they give the model. Tokens are only saved if no full copy is left beside a compressed one.
"""

from collections.abc import Callable, Sequence
from typing import Any

from tersely._report import Report
from tersely._tokens import count_tokens
from tersely.conversation import StableCompressor
from tersely.integrations._exact_json import dumps, loads
from tersely.integrations._retelling import Retelling
from tersely.integrations.mcp import _counting

_STRUCTURED = "structuredContent"
_SHORTEST_REPEAT = 80  # characters
_DATA_PER_CAPTION = 10
_NOT_JSON = object()


class Results:
    def __init__(
        self,
        stage: StableCompressor,
        on_report: Callable[[Report], object],
        *,
        exclude_tools: Sequence[str],
        keep_structured: bool,
    ) -> None:
        self._stage = stage
        self._on_report = on_report
        self.exclude_tools = exclude_tools
        self.keep_structured = keep_structured

    def shrink(self, result: dict[str, Any], tool: str, arguments: object) -> dict[str, Any]:
        """The result to forward: the very one that was given, if there is nothing to gain."""
        content = result.get("content")
        if not isinstance(content, list):
            return result
        new = result if result.get("isError") else self._shrunk(result, tool, arguments, self.keep_structured)
        copies = [list(map(_text, content))]
        if result.get(_STRUCTURED) is not None and _STRUCTURED not in new:
            shown = _not_shown(result[_STRUCTURED], content) is None
            copies += [] if shown else [[dumps(result[_STRUCTURED])]]
        _counting.result(tool, copies, list(map(_text, new["content"])))
        return new

    def _shrunk(
        self, result: dict[str, Any], tool: str, arguments: object, keep_structured: bool
    ) -> dict[str, Any]:
        content = result["content"]
        structured = None if keep_structured else result.get(_STRUCTURED)
        rest = _not_shown(structured, content)
        blocks = _joined(content, is_list=rest is None and structured is not None)
        texts = [_text(block) for block in blocks]
        # Beside an image, the structured copy may hold that image again, which is no text for a model.
        is_all_text = all(_text(block) for block in content)
        moves_rest = rest is not None and is_all_text
        if moves_rest:
            texts.append(dumps(rest))

        retelling = Retelling()
        retelling.called("call", tool, arguments)
        retelling.answered("call", texts)
        # The host may drop any result, so none points to another.
        report = self._stage.process_request(retelling.request(can_expand=True, drops_results=True))
        [(_, new_texts)] = retelling.edits(report.body) or [(None, texts)]
        if moves_rest and not _is_gain_for_any_host(new_texts, content, structured):
            return self._shrunk(result, tool, arguments, keep_structured=True)
        self._on_report(report)
        if new_texts == texts:
            return result

        blocks = [
            block if new == old else {**block, "text": new}
            for block, old, new in zip(blocks, texts, new_texts, strict=False)
        ]
        blocks += [{"type": "text", "text": text} for text in new_texts[len(blocks) :]]
        result = {**result, "content": blocks}
        if structured is not None and (rest is None or is_all_text):
            del result[_STRUCTURED]
        return result


def _is_gain_for_any_host(new_texts: list[str], content: list[Any], structured: object) -> bool:
    """Whether one text that holds both copies is no larger than the copy that a host would have shown."""
    after = sum(map(count_tokens, new_texts))
    text, data = sum(count_tokens(_text(block)) for block in content), count_tokens(dumps(structured))
    # Text that is only a caption to the data is of no use to a model by itself.
    return after <= data and (after <= text or text * _DATA_PER_CAPTION <= data)


def _text(block: Any) -> str:
    """A block's text, if it is meant for the model."""
    if not isinstance(block, dict) or block.get("type") != "text" or not isinstance(block.get("text"), str):
        return ""
    audience = (block.get("annotations") or {}).get("audience")
    return "" if audience and "assistant" not in audience else str(block["text"])


def _joined(content: list[Any], *, is_list: bool) -> list[Any]:
    """Servers send a list as one block for each item. As one array, it can become a table and be cut."""
    if len(content) < 2 or not all(_text(block) and len(block) == 2 for block in content):
        return content
    texts = [block["text"] for block in content]
    if all(isinstance(_parsed(text), dict) for text in texts):
        return [{"type": "text", "text": f"[{','.join(texts)}]"}]
    return [{"type": "text", "text": dumps(texts)}] if is_list else content


def _not_shown(structured: Any, content: list[Any]) -> Any:
    """What `structured` holds that `content` does not, or None."""
    if structured is None:
        return None
    texts = [text for block in content if (text := _text(block))]
    values = [text if (value := _parsed(text)) is _NOT_JSON else value for text in texts]
    # The whole, or one field of it, may be a block's text, that text's JSON, or the list of either.
    shown = {_canonical(value) for value in (*texts, *values, texts, values, content)}
    if _canonical(structured) in shown:
        return None
    if not isinstance(structured, dict):
        return structured
    # A short value may equal a block by chance, and then its name is news.
    shortest = _SHORTEST_REPEAT if len(structured) > 1 else 0
    return {
        key: value
        for key, value in structured.items()
        if (written := _canonical(value)) not in shown or len(written) < shortest
    } or None


def _parsed(text: str) -> object:
    try:
        return loads(text)
    except (ValueError, RecursionError):
        return _NOT_JSON


def _canonical(value: object) -> str:
    """As text, since True == 1. Two copies may spell a number differently, but must agree on its value."""
    return dumps(value, canonical=True)
