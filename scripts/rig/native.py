"""The real Gemini CLI and OpenCode, each against a scripted model that runs one command in a session."""

import json
import re
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from acp import Editor, connect
from model import Call, Json, listen, serve
from scratch import API_KEY, HOME, PROJECT, put

PACKAGES = Path("/opt/clients/node_modules")
DENIALS = re.compile(
    r"denied by policy|specified a rule which prevents|not found|unavailable tool"
)


@dataclass
class Script:
    """What the model has yet to call, and the requests that it got."""

    calls: list[Call] = field(default_factory=list)
    requests: list[Json] = field(default_factory=list)

    def __iter__(self) -> "Script":
        return self

    def __next__(self) -> Call:
        if not self.calls:
            raise StopIteration
        return self.calls.pop(0)


@contextmanager
def gemini(script: Script, mode: str | None) -> Iterator[Editor]:
    def reply(body: Json) -> Iterator[Json]:
        script.requests.append(body)
        call = next(script, None)
        part: Json = {"text": "Done."}
        if call:
            part = {"functionCall": {"name": call.tool, "args": call.input}}
        candidate = {
            "content": {"role": "model", "parts": [part]},
            "finishReason": "STOP",
        }
        usage = {"promptTokenCount": 1000, "candidatesTokenCount": 40}
        yield {
            "candidates": [candidate],
            "usageMetadata": usage,
            "responseId": uuid.uuid4().hex,
        }

    put(HOME / ".gemini/trustedFolders.json", {str(PROJECT): "TRUST_FOLDER"})
    program = ["/usr/bin/node", str(PACKAGES / "@google/gemini-cli/bundle/gemini.js")]
    options = ["--acp", "--model", "gemini-2.5-flash"]
    options += ["--approval-mode", mode] if mode else []
    with listen(":streamGenerateContent", reply) as url:
        variables = {
            "GEMINI_API_KEY": API_KEY,
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        with connect(program + options, variables) as editor:
            yield editor


@contextmanager
def opencode(script: Script, _mode: str | None) -> Iterator[Editor]:
    with serve(script, requests=script.requests) as url:
        provider = {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{url}/v1", "apiKey": API_KEY},
            "models": {"model": {}},
        }
        settings = {"model": "scripted/model", "provider": {"scripted": provider}}
        variables = {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
        }
        program = next(PACKAGES.glob("opencode-linux-*/bin/opencode"))
        with connect([str(program), "acp"], variables) as editor:
            yield editor


@dataclass
class Client:
    package: str
    tool: str
    folder_parameter: str
    history: str
    start: Callable[[Script, str | None], AbstractContextManager[Editor]]

    def version(self) -> str:
        manifest = json.loads((PACKAGES / self.package / "package.json").read_text())
        return str(manifest["version"])

    def decide(
        self,
        cases: list[Json],
        approves: Callable[[str], bool],
        mode: str | None = None,
        pause: float = 0,
    ) -> list[str]:
        """Starts the client, and gives each case a session. The person takes `pause` seconds to answer."""
        script = Script()

        def decision(editor: Editor, case: Json) -> str:
            arguments = {"command": case["command"], "description": "Runs it"}
            if "folder" in case:
                arguments[self.folder_parameter] = case["folder"]
            script.calls, asked = [Call(self.tool, arguments)], []

            def answer() -> bool:
                asked.append(True)
                time.sleep(pause)
                return approves(case["command"])

            editor.approves = answer
            editor.run_session()
            if script.calls:
                raise RuntimeError("the client did not ask the model")
            result = json.dumps(script.requests[-1][self.history][-1])
            is_error = '"error"' in result or '"is_error": true' in result
            if (is_error or "unavailable tool" in result) and DENIALS.search(result):
                return "deny"
            return "ask" if asked else "allow"

        with self.start(script, mode) as editor:
            return [decision(editor, case) for case in cases]


CLIENTS = {
    "gemini": Client(
        "@google/gemini-cli", "run_shell_command", "dir_path", "contents", gemini
    ),
    "opencode": Client("opencode-ai", "bash", "workdir", "messages", opencode),
}
