"""An MCP server of the user's own. It has no SDK to load, since some agents do not wait for a slow one."""

import json
import sys

TOOL = {"name": "list_notes", "description": "Lists notes.", "inputSchema": {"type": "object"}}

for request in map(json.loads, sys.stdin):
    if request["method"] == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}}
        answer = {"result": {"protocolVersion": request["params"]["protocolVersion"], **about}}
    elif request["method"] == "tools/list":
        answer = {"result": {"tools": [TOOL]}}
    else:
        answer = {"error": {"code": -32601, "message": "Method not found"}}
    if "id" in request:
        sys.stdout.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}) + "\n")
        sys.stdout.flush()
