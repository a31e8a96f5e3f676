"""Hooks that show the model a cut of a command's whole output, where Claude Code would show only a part.

Of a long success it shows the start, and a hook can replace that. Of a failure it shows the two ends, and
deletes the rest before any hook runs. So a shell prefix keeps a copy of a failure's output.
"""

import os
import re
import shlex
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from tersely._errors import TerselyError
from tersely._markers import ref_in
from tersely.integrations.launch._setup import Setup
from tersely.integrations.originals import expand_command

EVENT, FAILURE_EVENT = "PostToolUse", "PostToolUseFailure"
PREFIX_VARIABLE, OUTPUTS_VARIABLE = "CLAUDE_CODE_SHELL_PREFIX", "TERSELY_OUTPUTS"
TOOL = "Bash"
_LIMIT = 30_000  # characters
_CONTEXT_LIMIT, _CONTEXT_TOKENS = 9500, (2000, 1000)  # Claude Code takes 10,000 characters from a hook
_TRUNCATED = re.compile(r"\n\.\.\. \[\d+ characters truncated\] \.\.\.\n")
_START = 2000  # characters by which an output is known
_KEEP_SECONDS = 60  # a copy that no hook asked for by then is of a background command
_MOST_BYTES = 2**26 + 1  # past the limit on input, so that a longer output is refused and not taken for whole
# Claude Code starts hooks and MCP servers through the prefix too. Only a command of its Bash tool has a file
# for its output, and it must run in the kind of shell that its snapshot is for.
_PREFIX = """\
#!/bin/sh
unset {prefix_variable}
case $1 in
*/snapshot-zsh-*) shell=zsh ;;
*/snapshot-bash-* | *"pwd -P >|"*) shell=bash ;;
*) exec /bin/sh -c "$1" ;;
esac
case $SHELL in *$shell*) shell=$SHELL ;; esac
"$shell" -c "$1"
status=$?
if [ $status != 0 ] && [ -f /proc/$$/fd/1 ]; then
  (head -c {most_bytes} /proc/$$/fd/1 >{folder}/$$.output) 2>/dev/null
fi
exit $status
"""


def write_prefix(folder: Path) -> Path:
    """The command keeps its own output file and status, so a background command shows its progress too."""
    script = folder / "prefix"
    script.write_text(
        _PREFIX.format(
            prefix_variable=PREFIX_VARIABLE, folder=shlex.quote(str(folder)), most_bytes=_MOST_BYTES
        )
    )
    script.chmod(0o700)
    return script


def answer(event: dict[str, Any], setup: Setup) -> dict[str, Any]:
    """An empty answer leaves the result as it is."""
    try:
        is_failure = event.get("hook_event_name") == FAILURE_EVENT
        return _add_to_failure(event, setup) if is_failure else _replace_output(event, setup)
    except (OSError, UnicodeError, TerselyError):
        return {}
    finally:
        with suppress(OSError):  # a hook of a parallel command may have removed one
            for copy in _copies():
                if time.time() - copy.stat().st_mtime > _KEEP_SECONDS:
                    copy.unlink()


def _copies() -> list[Path]:
    folder = os.environ.get(OUTPUTS_VARIABLE)
    return list(Path(folder).glob("*.output")) if folder else []


def _add_to_failure(event: dict[str, Any], setup: Setup) -> dict[str, Any]:
    shown = str(event.get("error"))
    if not _TRUNCATED.search(shown):
        return {}
    start = shown.partition("\n")[2][:_START].strip().encode()  # below the exit code
    for copy in sorted(_copies(), key=lambda copy: -copy.stat().st_mtime):
        with copy.open("rb") as file:
            if start not in file.read(8 * _START):
                continue
        for budget in _CONTEXT_TOKENS:
            text = _cut(_read(copy), event["tool_input"], setup, budget)
            if text and len(text) <= _CONTEXT_LIMIT:
                context = f"The result lacks the middle of the output. This is made from all of it:\n{text}"
                return {"hookSpecificOutput": {"hookEventName": FAILURE_EVENT, "additionalContext": context}}
        break
    return {}


def _replace_output(event: dict[str, Any], setup: Setup) -> dict[str, Any]:
    response = event.get("tool_response")
    if not isinstance(response, dict):
        return {}
    # Bash saves to a file only what is too long for `stdout`, which may hold more than the model is shown.
    path, stdout = response.get("persistedOutputPath"), response.get("stdout") or ""
    if not path and len(stdout) <= _LIMIT:
        return {}
    text = _cut(_read(Path(path)) if path else stdout, event["tool_input"], setup)
    if text is None or len(text) > min(len(stdout), _LIMIT):
        return {}
    shown = {key: value for key, value in response.items() if not key.startswith("persistedOutput")}
    output = {"hookEventName": EVENT, "updatedToolOutput": {**shown, "stdout": text}}
    # A subagent may lack the expand tool, and so may a session that is resumed without us.
    if path:
        output["additionalContext"] = f"The command's whole output is in {path}"
    elif ref := ref_in(text):
        command = expand_command(ref, setup.location, setup.namespace)
        output["additionalContext"] = f"The command's whole output is also shown by: {command}"
    return {"hookSpecificOutput": output}


def _read(file: Path) -> str:
    from tersely.content import refuse_oversize

    refuse_oversize(file.stat().st_size)
    return file.read_bytes().decode()


def _cut(text: str, arguments: object, setup: Setup, most_tokens: int | None = None) -> str | None:
    # Only here, since the hook runs after every command.
    from tersely.conversation import StableCompressor
    from tersely.integrations._retelling import Retelling

    retelling = Retelling()
    retelling.called("call", TOOL, arguments)
    retelling.answered("call", [text])
    budget = setup.tool_budgets.get(TOOL, setup.result_budget)
    budget = min(budget or most_tokens, most_tokens) if most_tokens else budget
    stage = StableCompressor(setup.own_store(), result_budget=budget, record=False)
    result = stage.process_request(retelling.request(can_expand=True, drops_results=True))
    return next((texts[0] for _, texts in retelling.edits(result.body)), None)
