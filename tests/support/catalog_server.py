"""An MCP server with the tools in a JSON file, in pages. A call is answered with its own parameters."""

import json
import sys
from pathlib import Path

tools = json.loads(Path(sys.argv[1]).read_text())
sys.stdout.write("Servers should not print this, but some do.\n")
for line in sys.stdin:
    request = json.loads(line)
    params, result = request.get("params", {}), {}
    if request["method"] == "initialize":
        about = {"name": "catalog", "version": "1"}
        result = {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": about,
        }
    elif request["method"] == "tools/list":
        start = int(params.get("cursor", 0))
        result = {"tools": tools[start : start + 20]} | (
            {"nextCursor": str(start + 20)} if tools[start + 20 :] else {}
        )
    elif request["method"] == "tools/call":
        result = {
            "content": [{"type": "text", "text": f"{params['name']} got {json.dumps(params['arguments'])}"}]
        }
    if "id" in request:
        sys.stdout.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}) + "\n")
        sys.stdout.flush()
