"""Runs one session of the real Codex, against a scripted model behind OpenAI's Responses API."""

import json
import subprocess
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from model import Call, Json, listen
from scratch import API_KEY, HOME, PROJECT, STUBS, put

PACKAGES = Path("/opt/clients/node_modules/@openai")
BINARY = next(PACKAGES.glob("codex-linux-*/vendor/*/bin/codex"))
VERSION: str = json.loads((PACKAGES / "codex/package.json").read_text())["version"]
SESSION_SECONDS = 120
# A person would approve the hooks once, in the terminal.
OPTIONS = "exec --json --skip-git-repo-check --sandbox workspace-write --model scripted --dangerously-bypass-hook-trust"
CONFIGURATION = """\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false }
model_providers.scripted = { name = "scripted", base_url = "URL/v1", env_key = "MODEL_KEY", wire_api = "responses" }
"""


def shell(command: str) -> Call:
    arguments = {"cmd": command, "login": False}
    return Call("exec_command", arguments, id=f"call_{uuid.uuid4().hex}")


def events(call: Call | None, input_tokens: int) -> Iterator[Json]:
    """The stream that makes a call, or that ends the turn."""
    text = [{"type": "output_text", "text": "Done."}]
    item: Json = {"type": "message", "role": "assistant", "content": text}
    if call:
        call.before()
        item = {"type": "function_call", "call_id": call.id, "name": call.tool}
        item["arguments"] = json.dumps(call.input)
    response: Json = {"id": f"resp_{uuid.uuid4().hex}"}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": input_tokens, "output_tokens": 40}
    usage["total_tokens"] = sum(usage.values())
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def run_session(calls: Sequence[Call], wrapper: Sequence[str] = ()) -> list[Json]:
    """Gives the requests that the model got."""
    script = iter(calls)
    requests: list[Json] = []

    def reply(body: Json) -> Iterator[Json]:
        requests.append(body)
        return events(next(script, None), 1000 + len(requests))

    with listen("/v1/responses", reply) as url:
        put(HOME / ".codex/config.toml", CONFIGURATION.replace("URL", url))
        environment = {"HOME": str(HOME), "SHELL": "/bin/bash", "MODEL_KEY": API_KEY}
        subprocess.run(
            [*wrapper, str(BINARY), *OPTIONS.split(), "Go."],
            cwd=PROJECT,
            env={**environment, "PATH": f"{STUBS}:/usr/bin:/bin"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=SESSION_SECONDS,
        )
    return requests
