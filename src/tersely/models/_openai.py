"""OpenAI Chat Completions, and every server that speaks it."""

import re
from collections.abc import Sequence
from typing import Any

from tersely.models._base import Model, Reply, Usage
from tersely.models._sdk import Request, SdkModel
from tersely.models._traits import traits_of

_NEEDS_RESPONSES = re.compile(
    r"/responses|Responses API|tools\b.*\breasoning|reasoning.*\btools\b", re.IGNORECASE
)


def openai(
    name: str,
    *,
    base_url: str | None = None,
    api_key: str | None = None,
    timeout: float = 600,
    max_retries: int = 2,
    **settings: Any,
) -> Model:
    """A model behind Chat Completions. `settings`, such as `seed=1`, go into every request.

    The key and the address default to OPENAI_API_KEY and OPENAI_BASE_URL.
    """
    client = {"base_url": base_url, "api_key": api_key, "timeout": timeout, "max_retries": max_retries}
    return _OpenAI(name, client, settings)


class _OpenAI(SdkModel):
    provider = "openai"
    _package, _client_class, _method = "openai", "OpenAI", "chat.completions.create"

    def _request(
        self, messages: Sequence[Any], tools: Sequence[Any], max_tokens: int | None, temperature: float | None
    ) -> Request:
        return {
            "model": self.name,
            "messages": list(messages),
            "tools": list(tools) or None,
            "max_tokens" if "max_tokens" in self._settings else "max_completion_tokens": max_tokens,
            "temperature": None if traits_of(self.name).reasons == "by default" else temperature,
        }

    def _reply(self, answer: Any) -> Reply:
        choice, usage = answer.choices[0], answer.usage
        # Fields that a compatible server adds, such as its reasoning, must go back to it.
        message = choice.message.model_dump(exclude_none=True, exclude={"annotations"})
        if not message.get("tool_calls"):
            message.pop("tool_calls", None)  # an empty list is refused when it is sent back
            message.setdefault("content", "")
        return Reply(
            message={"role": "assistant", **message},
            text=choice.message.content or "",
            finish_reason="refusal" if message.get("refusal") else choice.finish_reason or "stop",
            usage=Usage(
                input_tokens=getattr(usage, "prompt_tokens", 0) or 0,
                output_tokens=getattr(usage, "completion_tokens", 0) or 0,
                cached_tokens=getattr(getattr(usage, "prompt_tokens_details", None), "cached_tokens", 0) or 0,
                requests=1,
            ),
        )

    def _advice(self, error: Exception) -> str:
        # Not refused ahead of time, since a gateway may serve the same name with tools.
        if getattr(error, "status_code", 0) not in (400, 404) or not _NEEDS_RESPONSES.search(str(error)):
            return ""
        return (
            " While they reason, newer models take tools only in the Responses API. "
            f'Use tersely.models.openai_responses("{self.name}").'
        )
