"""Of an output past its limit, Claude Code shows only the start. This hook shows a cut of the whole."""

from pathlib import Path
from typing import Any

from tersely._errors import TerselyError
from tersely.integrations.launch._setup import Setup

EVENT = "PostToolUse"
TOOL = "Bash"


def answer(event: dict[str, Any], setup: Setup) -> dict[str, Any]:
    """An empty answer leaves the result as it is."""
    response = event.get("tool_response")
    if not isinstance(response, dict) or not (path := response.get("persistedOutputPath")):
        return {}
    try:
        text = _cut(Path(path), event["tool_input"], setup)
    except (OSError, UnicodeError, TerselyError):
        return {}
    # `stdout` holds as much as Claude Code would show of a shorter output.
    if text is None or len(text) > len(response["stdout"]):
        return {}
    shown = {key: value for key, value in response.items() if not key.startswith("persistedOutput")}
    return {
        "hookSpecificOutput": {
            "hookEventName": EVENT,
            "updatedToolOutput": {**shown, "stdout": text},
            # A subagent may lack the expand tool, and so may a session that is resumed without us.
            "additionalContext": f"The command's whole output is in {path}",
        }
    }


def _cut(file: Path, arguments: object, setup: Setup) -> str | None:
    # Only here, since the hook runs after every command.
    from tersely.content import refuse_oversize
    from tersely.conversation import StableCompressor
    from tersely.integrations._retelling import Retelling

    refuse_oversize(file.stat().st_size)
    retelling = Retelling()
    retelling.called("call", TOOL, arguments)
    retelling.answered("call", [file.read_bytes().decode()])
    budget = setup.tool_budgets.get(TOOL, setup.result_budget)
    stage = StableCompressor(setup.own_store(), result_budget=budget, record=False)
    result = stage.process_request(retelling.request(can_expand=True, drops_results=True))
    return next((texts[0] for _, texts in retelling.edits(result.body)), None)
