"""Why results are not cut, or cuts cannot be undone, where the user meant them to be."""

from enum import Enum

from tersely.conversation import EXPAND_TOOL_NAME, Request, Stage, Transcript, as_json, stores_in
from tersely.integrations.proxy._measure import Measure

_LONG_RESULT = 2000  # tokens: by default, nothing shorter is cut
_OUR_NAMES = (EXPAND_TOOL_NAME, "mcp__tersely")  # Codex names only the server of a deferred tool


class Obstacle(Enum):
    NOT_OFFERED = (
        f"A long result was not cut, since its request does not offer {EXPAND_TOOL_NAME}, with which the "
        "model gets back what was cut. Nothing is lost. Check that the client has `tersely mcp` as a server, "
        "or runs under `tersely launch`, and that the agent or subagent may use that tool."
    )
    DEFERRED = (
        f"A long result was not cut, since the client knows {EXPAND_TOOL_NAME} but has not loaded it. "
        "Nothing is lost. Set the client to always load that tool, or start it with `tersely launch`."
    )
    THREAD = "A long result was not cut, since the provider keeps this thread. Nothing is lost."
    NO_STORE = (
        f"A long result was not cut, though its request offers {EXPAND_TOOL_NAME}: there is no store to keep "
        "the original in. Nothing is lost."
    )
    OTHER_STORE = (
        f"{EXPAND_TOOL_NAME} did not find the original of a cut. Give the proxy and whatever answers that "
        "tool the same --store and --namespace."
    )


def obstacle_to_cutting(
    stage: Stage, request: Request, received: Transcript, found: Measure
) -> Obstacle | None:
    if found.misses_original:
        return Obstacle.OTHER_STORE
    if found.largest_new_result <= _LONG_RESULT:
        return None
    if request.offers_expand:
        return None if stores_in(stage) else Obstacle.NO_STORE
    # Hosts list deferred tools in the prompt. A result that names ours is only a file that was read.
    texts = [as_json(request.tools), as_json(request.system), *(view.text for view in received.views)]
    if any(name in text for text in texts for name in _OUR_NAMES):
        return Obstacle.THREAD if request.is_thread else Obstacle.DEFERRED
    return Obstacle.NOT_OFFERED if request.tools or not request.is_continued else None
