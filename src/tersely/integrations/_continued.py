"""Requests to a conversation that the provider keeps, which hold results without their calls."""

from collections.abc import Mapping
from typing import Any

from tersely._report import Notice
from tersely.conversation import RequestResult, StableCompressor

_KEYS = ("thread", "previous_response_id", "conversation")


def is_continued(body: object) -> bool:
    return isinstance(body, Mapping) and any(body.get(key) for key in _KEYS)


def process_continued(compressor: StableCompressor, body: Mapping[str, Any]) -> RequestResult:
    if compressor.exclude_tools:
        cause = (
            "The provider keeps this conversation, so results do not name their tools and exclude_tools "
            "cannot pick among them. The request was sent as it was."
        )
        return RequestResult(body=body, warnings=(Notice("unknown-tool", cause),))
    if not body.get("thread"):
        return compressor.process_request(body)
    # When Anthropic has lost a thread, its SDK sends the whole history again. The thinking in it is signed
    # over each result as it was first sent, alone, so nothing else in the request may have a say.
    results = [
        compressor.process_request({"messages": [message], "context_management": True})
        for message in body["messages"]
    ]
    messages = [result.body["messages"][0] for result in results]
    if any(new is not old for new, old in zip(messages, body["messages"], strict=True)):
        body = {**body, "messages": messages}
    return RequestResult(
        body=body,
        compression=tuple(step for result in results for step in result.compression),
        warnings=tuple(dict.fromkeys(warning for result in results for warning in result.warnings)),
    )
