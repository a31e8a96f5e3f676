"""LiteLLM: `enable()` for its SDK, and `callbacks: tersely.integrations.litellm.callback` for its gateway."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tersely._extras import needs_extra
from tersely.conversation import Stage
from tersely.integrations._shrinker import OnReport, Shrinker
from tersely.store import Store

with needs_extra("litellm"):
    import litellm
    from litellm.integrations.custom_logger import CustomLogger

__all__ = ["TerselyCallback", "callback", "enable"]

# LiteLLM runs the hook on entering each of these. It may serve one by calling another, in that one's format.
_ASYNC_CALLS = (
    *("acompletion", "aresponses", "anthropic_messages"),
    *("agenerate_content", "agenerate_content_stream"),
)


class TerselyCallback(CustomLogger):
    """Compresses the tool results of LiteLLM's async calls, and of all that its gateway serves."""

    def __init__(
        self,
        store: Store | None = None,
        *,
        result_budget: int | None = None,
        exclude_tools: Sequence[str] = (),
        on_report: OnReport | None = None,
        stage: Stage | None = None,
    ) -> None:
        super().__init__()
        self._shrinker = Shrinker(store, result_budget, exclude_tools, on_report, stage)

    async def async_pre_call_deployment_hook(self, kwargs: Any, call_type: Any) -> Any:
        call = getattr(call_type, "value", None)
        outermost = getattr(kwargs.get("litellm_logging_obj"), "call_type", call)
        if call not in (*_ASYNC_CALLS, "responses") or (outermost != call and outermost in _ASYNC_CALLS):
            return None
        return {**kwargs, **await self._shrinker.ashrink(_given(kwargs))}

    def _around(self, completion: Callable[..., Any]) -> Callable[..., Any]:
        names = list(inspect.signature(completion).parameters)

        @functools.wraps(completion)
        def compressing(*positional: Any, **arguments: Any) -> Any:
            arguments = dict(zip(names, positional, strict=False), **arguments)
            return completion(**arguments | self._shrinker.shrink(_given(arguments)))

        compressing._uncompressed = completion  # type: ignore[attr-defined]
        return compressing


def enable(store: Store | None = None, **options: Any) -> None:
    """Compress every later call of LiteLLM in this process. The options are `TerselyCallback`'s.

    The blocking `completion` runs no hook, so `litellm.completion` is replaced.
    """
    ours = TerselyCallback(store, **options)
    litellm.callbacks[:] = [
        *(each for each in litellm.callbacks if not isinstance(each, TerselyCallback)),
        ours,
    ]
    litellm.completion = ours._around(getattr(litellm.completion, "_uncompressed", litellm.completion))


def _given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


callback = TerselyCallback()
