"""A model server on loopback that follows a script, in the four APIs that the clients speak."""

import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.clients.mcp_server import answer


class MockModel(ThreadingHTTPServer):
    """Each request that offers tools takes the next step of `script`; after the last, the reply is "ok".

    A step is a text to reply, or a tool call as (name, arguments) or (name, arguments, namespace).
    It also serves MCP at /mcp/MARKER, with a tool that echoes the Authorization header.
    """

    def __init__(self, script=(), port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script = list(script)
        self.bodies = []
        self.headers = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *connection):
        # A client that exits may reset a connection that it kept alive.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(*connection)

    def next_step(self, body):
        return self.script.pop(0) if self.script and body.get("tools") else "ok"


def _new_id(prefix):
    return f"{prefix}_{time.time_ns()}"


def _anthropic(step):
    if isinstance(step, str):
        block, stop = {"type": "text", "text": step}, "end_turn"
        start, delta = {**block, "text": ""}, {"type": "text_delta", "text": step}
    else:
        block, stop = (
            {"type": "tool_use", "id": _new_id("toolu"), "name": step[0], "input": step[1]},
            "tool_use",
        )
        start, delta = (
            {**block, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(step[1])},
        )
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": _new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": "mock-model",
        "usage": usage,
    }
    events = [
        {"type": "message_start", "message": {**message, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]
    return events, {**message, "content": [block], "stop_reason": stop}


def _responses(step):
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}
    else:
        item = {
            "type": "function_call",
            "call_id": _new_id("call"),
            "name": step[0],
            "arguments": json.dumps(step[1]),
        }
        item |= {"namespace": step[2]} if step[2:] else {}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    whole = {"id": "resp_1", "status": "completed", "output": [item], "usage": usage}
    events = [
        {"type": "response.created", "response": {"id": "resp_1"}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]
    return events, whole


def _chat(step):
    if isinstance(step, str):
        message, stop = {"role": "assistant", "content": step}, "stop"
    else:
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
        message, stop = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    chunk = {"id": "chat_1", "object": "chat.completion.chunk", "created": 0, "model": "mock-model"}
    events = [
        {**chunk, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage},
        "[DONE]",
    ]
    choice = {"index": 0, "message": message, "finish_reason": stop}
    return events, {**chunk, "object": "chat.completion", "usage": usage, "choices": [choice]}


def _gemini(step):
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step[0], "args": step[1]}}
    whole = {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    }
    return [whole], whole


_APIS = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/chat/completions": _chat,
    "generatecontent": _gemini,
}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.path.partition("?")[0].endswith("/v1/models"):
            return self._send(200, json.dumps({"data": [{"id": "mock-model", "context_length": 200000}]}))
        return self._send(405 if self.path.startswith("/mcp/") else 404, "{}")

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        if path.startswith("/mcp/"):
            reply = answer(json.loads(raw), path.removeprefix("/mcp/"), self.headers.get("Authorization", ""))
            return self._send(200 if reply else 202, reply)
        api = next((api for ending, api in _APIS.items() if path.lower().endswith(ending)), None)
        if not api:
            return self._send(404, "{}")
        body = json.loads(raw)
        self.server.bodies.append(body)
        self.server.headers.append(dict(self.headers))
        events, whole = api(self.server.next_step(body))
        if body.get("stream") or "streamGenerate" in path:
            return self._send(200, "".join(map(_event, events)), "text/event-stream")
        return self._send(200, json.dumps(whole))

    def _send(self, status, text, kind="application/json"):
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        # Droid sends its next MCP request down the same socket, even while that is being closed.
        self.send_header("Connection", "keep-alive" if self.path.startswith("/mcp/") else "close")
        self.end_headers()
        self.wfile.write(data)


def _event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
