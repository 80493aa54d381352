"""A scripted model behind Anthropic's Messages API, on loopback."""

import json
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from meter import OUTPUT_TOKENS, Meter

Json = dict[str, Any]


@dataclass
class Call:
    """One reply of the model. `before` runs just before it is sent."""

    tool: str
    input: Json
    before: Callable[[], None] = lambda: None
    id: str = field(default_factory=lambda: f"toolu_{uuid.uuid4().hex}")


def bash(command: str) -> Call:
    return Call("Bash", {"command": command})


def events(call: Call | None, model: str, usage: Json) -> Iterator[Json]:
    """The stream that makes a call, or that ends the turn."""
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "Done."}
    if call:
        call.before()
        block = {"type": "tool_use", "id": call.id, "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.input)}
    message = {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "usage": {**usage, "output_tokens": 1},
    }
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "tool_use" if call else "end_turn", "stop_sequence": None}
    yield {
        "type": "message_delta",
        "usage": {"output_tokens": OUTPUT_TOKENS},
        "delta": stop,
    }
    yield {"type": "message_stop"}


@contextmanager
def serve(
    calls: Iterable[Call],
    meter: Meter | None = None,
    requests: list[Json] | None = None,
) -> Iterator[str]:
    """Gives the address of a model that makes these calls, one for each request, and adds those to `requests`."""
    script = iter(calls)

    def reply(body: Json) -> Iterator[Json]:
        # A request without tools is the client's own, such as one for a title. So is one for a summary.
        asked = [it for it in body["messages"] if it["role"] == "user"][-1]
        is_step = body.get("tools") and "<summary>" not in json.dumps(asked)
        if is_step and requests is not None:
            requests.append(body)
        usage = meter.usage(body) if meter else {"input_tokens": 1000}
        return events(next(script, None) if is_step else None, body["model"], usage)

    with listen("/v1/messages", reply) as url:
        yield url


@contextmanager
def listen(path: str, reply: Callable[[Json], Iterable[Json]]) -> Iterator[str]:
    """Gives the address of a server that answers each request whose path ends in `path` with a stream of events."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, format: str, *args: object) -> None:
            pass

        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            if not self.path.split("?")[0].endswith(path):
                self.send_error(404)
                return
            stream = "".join(
                (f"event: {it['type']}\n" if "type" in it else "")
                + f"data: {json.dumps(it)}\n\n"
                for it in reply(body)
            )
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            # The client drops its own requests when it exits.
            with suppress(ConnectionError):
                self.end_headers()
                self.wfile.write(stream.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
