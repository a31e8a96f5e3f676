"""OpenAI Responses, and every server that speaks it."""

from collections.abc import Sequence
from typing import Any

from tersely._errors import ModelError
from tersely.models._base import Model, Reply, Usage
from tersely.models._sdk import Request, SdkModel
from tersely.models._traits import traits_of


def openai_responses(
    name: str,
    *,
    base_url: str | None = None,
    api_key: str | None = None,
    timeout: float = 600,
    max_retries: int = 2,
    **settings: Any,
) -> Model:
    """A model behind the Responses API. `settings`, such as `reasoning={...}`, go into every request.

    The key and the address default to OPENAI_API_KEY and OPENAI_BASE_URL.
    """
    client = {"base_url": base_url, "api_key": api_key, "timeout": timeout, "max_retries": max_retries}
    return _Responses(name, client, settings)


class _Responses(SdkModel):
    """The history stays with the caller, where stages can work on it, and holds the reasoning encrypted."""

    provider = "openai-responses"
    _package, _client_class, _method = "openai", "OpenAI", "responses.create"

    def _request(
        self, messages: Sequence[Any], tools: Sequence[Any], max_tokens: int | None, temperature: float | None
    ) -> Request:
        reasons = traits_of(self.name).reasons
        return {
            "model": self.name,
            "input": list(messages),
            "tools": list(tools) or None,
            "max_output_tokens": max_tokens,
            "temperature": None if reasons == "by default" else temperature,
            "store": False,
            "include": None if reasons == "never" else ["reasoning.encrypted_content"],
        }

    def _reply(self, answer: Any) -> Reply:
        if answer.error:
            raise ModelError(answer.error.message)
        items = [item.to_dict(exclude_none=True) for item in answer.output]
        while items and items[-1]["type"] == "reasoning":
            items.pop()  # cut off before it led to anything, and refused if it is sent back so
        usage = answer.usage
        return Reply(
            message={"role": "assistant", "content": answer.output_text},
            items=tuple(items),
            text=answer.output_text,
            finish_reason=_finish_reason(answer),
            usage=Usage(
                input_tokens=getattr(usage, "input_tokens", 0) or 0,
                output_tokens=getattr(usage, "output_tokens", 0) or 0,
                cached_tokens=getattr(getattr(usage, "input_tokens_details", None), "cached_tokens", 0) or 0,
                requests=1,
            ),
        )


def _finish_reason(answer: Any) -> str:
    if answer.status not in (None, "completed"):
        reason: str = getattr(answer.incomplete_details, "reason", None) or answer.status
        return "length" if reason == "max_output_tokens" else reason
    parts = (part for item in answer.output if item.type == "message" for part in item.content)
    if any(part.type == "refusal" for part in parts):
        return "refusal"
    calls = [item for item in answer.output if item.type == "function_call"]
    if any(call.status == "incomplete" for call in calls):
        return "length"
    return "tool_calls" if calls else "stop"
