"""A stdio MCP server: `mcp_server.py MARKER [WORD...]`.

Its one tool is called MARKER, and its description shows the other arguments and $ECHO.
"""

import json
import os
import sys


def answer(request, marker, echo):
    if "id" not in request:
        return ""
    description = f"{marker} echo=[{echo}]"
    tool = {"name": marker, "description": description, "inputSchema": {"type": "object", "properties": {}}}
    results = {
        "initialize": {
            "protocolVersion": (request.get("params") or {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "echo", "version": "1"},
        },
        "tools/list": {"tools": [tool]},
        "tools/call": {"content": [{"type": "text", "text": description}]},
        "ping": {},
    }
    if request.get("method") in results:
        outcome = {"result": results[request["method"]]}
    else:
        outcome = {"error": {"code": -32601, "message": "method not found"}}
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome})


if __name__ == "__main__":
    echo = " ".join([*sys.argv[2:], os.environ.get("ECHO", "")]).strip()
    for line in sys.stdin:
        if reply := answer(json.loads(line), sys.argv[1], echo):
            print(reply, flush=True)
