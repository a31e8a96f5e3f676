"""The jobs that an agent starts for a launch: serving the expand tool, and Claude Code's hook."""

import json
import sys

from tersely.integrations.launch._claude_hook import answer
from tersely.integrations.launch._setup import Setup

if sys.argv[1:] == ["hook"]:
    sys.stdout.write(json.dumps(answer(json.load(sys.stdin.buffer), Setup.inherited())))
else:
    from tersely.integrations.mcp import Expander, serve_alone

    serve_alone(Expander(Setup.inherited().originals()))
