"""An MCP server on standard input and output, whose tools do nothing."""

import json
import sys

SCHEMA = {"type": "object", "properties": {}}
TOOLS = [
    {"name": name, "description": name, "inputSchema": SCHEMA}
    for name in ("get_issue", "get_pr", "create_issue")
]
RESULTS: dict[str, object] = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "stub", "version": "1"},
    },
    "tools/list": {"tools": TOOLS},
    "tools/call": {"content": [{"type": "text", "text": "ok"}]},
}

for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = RESULTS.get(request["method"])
        body = (
            {"result": result}
            if result
            else {"error": {"code": -32601, "message": "unknown"}}
        )
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)
