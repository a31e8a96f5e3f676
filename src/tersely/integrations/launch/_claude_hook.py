"""Of an output past its limit, Claude Code shows only the start. This hook shows a cut of the whole."""

import shlex
import sys
from pathlib import Path
from typing import Any

from tersely._errors import TerselyError
from tersely._markers import ref_in
from tersely.integrations.launch._setup import Setup

EVENT = "PostToolUse"
TOOL = "Bash"
_LIMIT = 30_000  # characters


def answer(event: dict[str, Any], setup: Setup) -> dict[str, Any]:
    """An empty answer leaves the result as it is."""
    response = event.get("tool_response")
    if not isinstance(response, dict):
        return {}
    # Bash saves to a file only what is too long for `stdout`, which may hold more than the model is shown.
    path, stdout = response.get("persistedOutputPath"), response.get("stdout") or ""
    if not path and len(stdout) <= _LIMIT:
        return {}
    try:
        text = _cut(_read(Path(path)) if path else stdout, event["tool_input"], setup)
    except (OSError, UnicodeError, TerselyError):
        return {}
    if text is None or len(text) > min(len(stdout), _LIMIT):
        return {}
    shown = {key: value for key, value in response.items() if not key.startswith("persistedOutput")}
    output = {"hookEventName": EVENT, "updatedToolOutput": {**shown, "stdout": text}}
    # A subagent may lack the expand tool, and so may a session that is resumed without us.
    if path:
        output["additionalContext"] = f"The command's whole output is in {path}"
    elif ref := ref_in(text):
        command = shlex.join([sys.executable, "-P", "-m", "tersely", "expand", ref, *setup.store_options()])
        output["additionalContext"] = f"The command's whole output is also shown by: {command}"
    return {"hookSpecificOutput": output}


def _read(file: Path) -> str:
    from tersely.content import refuse_oversize

    refuse_oversize(file.stat().st_size)
    return file.read_bytes().decode()


def _cut(text: str, arguments: object, setup: Setup) -> str | None:
    # Only here, since the hook runs after every command.
    from tersely.conversation import StableCompressor
    from tersely.integrations._retelling import Retelling

    retelling = Retelling()
    retelling.called("call", TOOL, arguments)
    retelling.answered("call", [text])
    budget = setup.tool_budgets.get(TOOL, setup.result_budget)
    stage = StableCompressor(setup.own_store(), result_budget=budget, record=False)
    result = stage.process_request(retelling.request(can_expand=True, drops_results=True))
    return next((texts[0] for _, texts in retelling.edits(result.body)), None)
