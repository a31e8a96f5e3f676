"""What the wrapper and the proxy do with the rest of a request, once its results are shrunk."""

from typing import Any

from tersely._errors import ConfigError
from tersely._report import Report
from tersely.conversation import Stage, ToolDeferral, stores_in, with_cache_marks


class PrefixOptions:
    def __init__(self, stage: Stage, *, cache: bool = False, defer_tools: bool = False) -> None:
        for name, value in (("cache", cache), ("defer_tools", defer_tools)):
            if not isinstance(value, bool):
                raise ConfigError(f"{name} must be True or False, not {value!r}.")
        self.cache = cache
        self.defer_tools = defer_tools
        self._deferral = ToolDeferral(next(iter(stores_in(stage)), None), is_on=defer_tools)

    def apply(self, body: Any, wire: str, model: str, report: Report) -> Any:
        """The body to send: the very one that was given, if nothing changed. `report` is the stage's."""
        is_down = any(warning.code == "store-failed" for warning in report.warnings)
        body = self._deferral.apply(body, wire, model, store_is_down=is_down)
        return with_cache_marks(body, wire, model) if self.cache else body
