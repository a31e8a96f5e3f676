"""One body through the stage: read, process, splice and measure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tersely._errors import ConfigError
from tersely._report import Notice, Report
from tersely.conversation import StableCompressor, Stage, as_stage
from tersely.integrations._exact_json import loads
from tersely.integrations._prefix import PrefixOptions
from tersely.integrations.proxy._measure import Measure, measure, request_in
from tersely.integrations.proxy._obstacles import Obstacle, obstacle_to_cutting
from tersely.integrations.proxy._routes import WRAPPERS, Route
from tersely.integrations.proxy._splice import splice
from tersely.integrations.proxy._trial import Trial

# Their results may be objects that become text, which must not change the digits of a number.
_WITH_OBJECT_RESULTS = ("gemini", "gemini-interactions", "bedrock")


@dataclass(frozen=True, kw_only=True)
class Rewritten(Report):
    body: bytes | None = None  # None: send the original
    measure: Measure | None = None
    obstacle: Obstacle | None = None
    model: str = ""
    conversation: str = ""  # its name, if it is compared with those that are held out
    is_held_out: bool = False


def unchanged(code: str, cause: str) -> Rewritten:
    return Rewritten(warnings=(Notice(code, f"A request was forwarded as it was. {cause}"),))


@dataclass(frozen=True)
class Rewriter:
    stage: Stage
    prefix: PrefixOptions
    trial: Trial

    def rewrite(self, route: Route, body: bytes) -> Rewritten:
        def read() -> Any:
            return loads(text.removeprefix("\ufeff"), opaque=route.wire in _WITH_OBJECT_RESULTS)

        try:
            text = body.decode()
            whole = read()
        except (ValueError, RecursionError):
            return unchanged("unknown-format", "Its body cannot be read as JSON.")
        path = next((path for path in WRAPPERS.get(route.wire, ()) if isinstance(_at(whole, path), dict)), ())
        old = new = _at(whole, path)
        try:
            request = request_in(old if isinstance(old, dict) else {})
            model = request.model or str(_at(whole, ["model"]) or route.model)
            conversation, is_held_out = self.trial.place_of(old, request)
            rewritten = Rewritten(model=model, conversation=conversation, is_held_out=is_held_out)
            if not is_held_out:
                # Any other stage might edit what it is given, and the change would go unnoticed.
                given = old if type(self.stage) is StableCompressor else _at(read(), path)
                result = as_stage(self.stage).process_request(given)
                new = self.prefix.apply(result.body, route.wire, model, result)
                sent = None if self.trial.shadow else splice(text, whole, _with(whole, path, new))
                rewritten = replace(
                    rewritten, body=sent, compression=result.compression, warnings=result.warnings
                )
        except Exception as error:  # a fault of ours, or of the user's stage, must never cost a request
            # Another error's words may quote the request.
            cause = str(error) if isinstance(error, ConfigError) else f"The cause was {type(error).__name__}."
            return unchanged("compression-failed", cause)
        try:
            found = measure(request, old, new, model)
            obstacle = (
                None if is_held_out else obstacle_to_cutting(self.stage, request, request.transcript, found)
            )
        except Exception:  # nor must counting cost it the compression
            return rewritten
        return replace(rewritten, measure=found, obstacle=obstacle)


def _at(node: Any, path: Sequence[str]) -> Any:
    for key in path:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _with(node: Any, path: Sequence[str], value: Any) -> Any:
    if _at(node, path) is value:
        return node
    return {**node, path[0]: _with(node[path[0]], path[1:], value)} if path else value
