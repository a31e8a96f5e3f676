"""The jobs that an agent starts for a launch: serving the expand tool, and Claude Code's hook."""

import json
import sys

from tersely._errors import UnknownRefError
from tersely.integrations.launch._claude_hook import answer
from tersely.integrations.launch._setup import Setup
from tersely.store import MemoryStore


class _Originals(MemoryStore):
    """Also those of `tersely run` and `tersely mcp`, since the model cannot tell whose cut it sees."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self._own, self._shared = setup.own_store(), setup.shared_store()

    def get(self, ref: str) -> str:
        try:
            return self._own.get(ref)
        except UnknownRefError:
            return self._shared.get(ref)


if sys.argv[1:] == ["hook"]:
    sys.stdout.write(json.dumps(answer(json.load(sys.stdin.buffer), Setup.inherited())))
else:
    from tersely.integrations.mcp import Expander, serve_alone

    serve_alone(Expander(_Originals(Setup.inherited())))
