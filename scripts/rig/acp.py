"""Drives a client over the Agent Client Protocol, which shows each request for approval."""

import json
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from model import Json
from scratch import HOME, OUT, PROJECT, STUBS

CLIENT_SECONDS = 900


class Editor:
    """Stands where an editor would, and answers for the person."""

    def __init__(self, client: subprocess.Popen[str]) -> None:
        assert client.stdin and client.stdout
        self.requests, self.replies = client.stdin, client.stdout
        self.ids = count(1)
        self.approves: Callable[[], bool] = lambda: False
        self.request("initialize", {"protocolVersion": 1, "clientCapabilities": {}})

    def send(self, message: Json) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.requests, flush=True)

    def request(self, method: str, parameters: Json) -> Json:
        self.send({"id": next(self.ids), "method": method, "params": parameters})
        for line in self.replies:
            message = json.loads(line) if line.startswith("{") else {}
            if message.get("method") == "session/request_permission":
                self.answer(message)
            elif "error" in message:
                raise RuntimeError(f"{method} failed: {message['error']}")
            elif "result" in message:
                return dict(message["result"])
        raise RuntimeError(f"the client ended during {method}; see client.log")

    def answer(self, question: Json) -> None:
        kind = "allow_once" if self.approves() else "reject_once"
        option = next(it for it in question["params"]["options"] if it["kind"] == kind)
        outcome = {"outcome": "selected", "optionId": option["optionId"]}
        self.send({"id": question["id"], "result": {"outcome": outcome}})

    def run_session(self) -> None:
        session = self.request("session/new", {"cwd": str(PROJECT), "mcpServers": []})
        prompt = [{"type": "text", "text": "Go."}]
        self.request(
            "session/prompt", {"sessionId": session["sessionId"], "prompt": prompt}
        )


@contextmanager
def connect(command: Sequence[str], variables: dict[str, str]) -> Iterator[Editor]:
    environment = {
        "HOME": str(HOME),
        "SHELL": "/bin/bash",
        "PATH": f"{STUBS}:/usr/bin:/bin",
    }
    with (
        (OUT / "client.log").open("a") as log,
        subprocess.Popen(
            command,
            cwd=PROJECT,
            env=environment | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as client,
    ):
        limit = threading.Timer(CLIENT_SECONDS, client.kill)
        limit.start()
        try:
            yield Editor(client)
        finally:
            limit.cancel()
            client.kill()
