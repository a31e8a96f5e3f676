"""One body through the stage: read, process, splice and measure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tersely._errors import ConfigError
from tersely._report import Notice, Report
from tersely.conversation import Request, StableCompressor, Stage, Transcript, as_stage
from tersely.integrations._exact_json import loads
from tersely.integrations.proxy._measure import Measure, measure
from tersely.integrations.proxy._obstacles import Obstacle, obstacle_to_cutting
from tersely.integrations.proxy._routes import WRAPPERS
from tersely.integrations.proxy._splice import splice

# Their results may be objects that become text, which must not change the digits of a number.
_WITH_OBJECT_RESULTS = ("gemini", "gemini-interactions", "bedrock")


@dataclass(frozen=True, kw_only=True)
class Rewritten(Report):
    body: bytes | None = None  # None: send the original
    measure: Measure | None = None
    obstacle: Obstacle | None = None


def unchanged(code: str, cause: str) -> Rewritten:
    return Rewritten(warnings=(Notice(code, f"A request was forwarded as it was. {cause}"),))


def rewrite(stage: Stage, wire: str, body: bytes) -> Rewritten:
    def read() -> Any:
        return loads(text.removeprefix("\ufeff"), opaque=wire in _WITH_OBJECT_RESULTS)

    try:
        text = body.decode()
        old = read()
    except (ValueError, RecursionError):
        return unchanged("unknown-format", "Its body cannot be read as JSON.")
    path = next((path for path in WRAPPERS.get(wire, ()) if isinstance(_at(old, path), dict)), ())
    try:
        # Any other stage might edit what it is given, and the change would go unnoticed.
        given = old if type(stage) is StableCompressor else read()
        result = as_stage(stage).process_request(_at(given, path))
        new = splice(text, old, _with(old, path, result.body))
    except (
        Exception
    ) as error:  # a fault of ours, or of the user's stage, must never cost the client its request
        # Another error's words may quote the request.
        cause = str(error) if isinstance(error, ConfigError) else f"The cause was {type(error).__name__}."
        return unchanged("compression-failed", cause)
    rewritten = Rewritten(body=new, compression=result.compression, warnings=result.warnings)
    try:
        return _measured(rewritten, stage, _at(old, path), result.body)
    except Exception:  # nor must counting cost it the compression
        return rewritten


def _measured(rewritten: Rewritten, stage: Stage, old: Any, new: Any) -> Rewritten:
    request = Request.of(old)
    received = _transcript(request)
    sent = received if rewritten.body is None else _transcript(Request.of(new))
    found = measure(request, received, sent)
    return replace(rewritten, measure=found, obstacle=obstacle_to_cutting(stage, request, received, found))


def _transcript(request: Request) -> Transcript:
    messages = request.messages
    return (
        Transcript([{"role": "user", "content": messages}])
        if isinstance(messages, str)
        else request.transcript
    )


def _at(node: Any, path: Sequence[str]) -> Any:
    for key in path:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _with(node: Any, path: Sequence[str], value: Any) -> Any:
    if _at(node, path) is value:
        return node
    return {**node, path[0]: _with(node[path[0]], path[1:], value)} if path else value
