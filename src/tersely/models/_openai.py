"""OpenAI Chat Completions, and every server that speaks it."""

from collections.abc import Sequence
from typing import Any

from tersely.models._base import Model, Reply, Usage
from tersely.models._sdk import SdkModel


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

    def _connect(self) -> Any:
        return self._sdk.OpenAI(**self._client_options).chat.completions.create

    def complete(
        self,
        messages: Sequence[Any],
        *,
        tools: Sequence[Any] = (),
        max_tokens: int | None = None,
        temperature: float | None = None,
    ) -> Reply:
        with self._naming_failures():
            try:
                request = self._request(messages, tools, max_tokens, temperature)
                return _reply(self._create(**request))
            except self._sdk.BadRequestError as error:
                if temperature is None or error.param != "temperature":  # reasoning models take none
                    raise
        return self.complete(messages, tools=tools, max_tokens=max_tokens)

    async def acomplete(
        self,
        messages: Sequence[Any],
        *,
        tools: Sequence[Any] = (),
        max_tokens: int | None = None,
        temperature: float | None = None,
    ) -> Reply:
        with self._naming_failures():
            try:
                request = self._request(messages, tools, max_tokens, temperature)
                async with self._sdk.AsyncOpenAI(**self._client_options) as client:
                    return _reply(await client.chat.completions.create(**request))
            except self._sdk.BadRequestError as error:
                if temperature is None or error.param != "temperature":
                    raise
        return await self.acomplete(messages, tools=tools, max_tokens=max_tokens)

    def _request(
        self, messages: Sequence[Any], tools: Sequence[Any], max_tokens: int | None, temperature: float | None
    ) -> dict[str, Any]:
        limit = "max_tokens" if "max_tokens" in self._settings else "max_completion_tokens"
        optional = {"tools": list(tools) or None, limit: max_tokens, "temperature": temperature}
        given = {key: value for key, value in optional.items() if value is not None}
        return self._with_settings({"model": self.name, "messages": list(messages), **given})


def _reply(completion: Any) -> Reply:
    choice, usage = completion.choices[0], completion.usage
    # Fields that a compatible server adds, such as its reasoning, must go back to it.
    message = choice.message.model_dump(exclude_none=True, exclude={"annotations"})
    if not message.get("tool_calls"):
        message.pop("tool_calls", None)  # an empty list is refused when it is sent back
        message.setdefault("content", "")
    return Reply(
        message={"role": "assistant", **message},
        text=choice.message.content or "",
        finish_reason=choice.finish_reason or "stop",
        usage=Usage(
            input_tokens=getattr(usage, "prompt_tokens", 0) or 0,
            output_tokens=getattr(usage, "completion_tokens", 0) or 0,
            cached_tokens=getattr(getattr(usage, "prompt_tokens_details", None), "cached_tokens", 0) or 0,
            requests=1,
        ),
    )
