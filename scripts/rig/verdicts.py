"""Puts each line of OUT/cases.jsonl to a fresh client, and writes it with the verdict to OUT/verdicts.jsonl.

A case needs `id`, `settings`, `tool` and `input`, so a line of a table of verdicts is one.
"""

import json
import subprocess

from client import VERSION, decision, run_session
from model import Call, Json, bash
from scratch import HOME, MANAGED, OUT, PROJECT, SHARED, empty, put, reset

SETTINGS_FILES = {
    "user": HOME / ".claude/settings.json",
    "project": PROJECT / ".claude/settings.json",
    "local": PROJECT / ".claude/settings.local.json",
    "managed": MANAGED / "managed-settings.json",
}
FILES = """
    README.md .env .env.local sub/.env src/app.ts vendor/src/lib.ts scripts/a.py
    /srv/shared/data.txt /srv/shared/.env /srv/shared/deep/more.txt /home/user/notes.txt"""
LINKS = {"link-out": SHARED / "data.txt", "link-env": PROJECT / ".env"}
MCP_SERVER = {"command": "/usr/bin/python3", "args": ["-B", "/opt/rig/mcp_stub.py"]}
# Only a skill that brings tools of its own asks.
SKILLS = {
    "deploy": "allowed-tools: Bash(make *)\n",
    "deploy-docs": "allowed-tools: Bash(make *)\n",
    "notes": "",
}
CASE_FIELDS = (
    "id",
    "settings",
    "scope",
    "trusted",
    "other_settings",
    "git",
    "tool",
    "input",
)


def restore_files() -> None:
    empty(PROJECT, keep=[".claude", ".git"])
    empty(SHARED)
    for name in FILES.split():
        put(PROJECT / name, "old\n")
    put(PROJECT / "run.sh", "#!/bin/sh\n", 0o755)
    for name, target in LINKS.items():
        (PROJECT / name).symlink_to(target)


def set_up(case: Json) -> None:
    reset(case["trusted"])
    restore_files()
    for scope, content in {
        case["scope"]: case["settings"],
        **case.get("other_settings", {}),
    }.items():
        put(SETTINGS_FILES[scope], content)
    if "git" in case:
        subprocess.run(["git", "init", "-q"], cwd=PROJECT, check=True)
    if case.get("git") == "tracked":
        subprocess.run(["git", "add", "-f", ".claude"], cwd=PROJECT, check=True)
    if case["tool"] == "Skill":
        for name, tools in SKILLS.items():
            text = f"---\nname: {name}\ndescription: {name}\n{tools}---\nSay ok.\n"
            put(PROJECT / f".claude/skills/{name}/SKILL.md", text)


def client_options(tool: str) -> list[str]:
    options = ["--settings", json.dumps({"skipWebFetchPreflight": True})]
    if tool in ("Grep", "Glob"):
        options += ["--tools", f"{tool},Read"]
    if tool.startswith("mcp__"):
        options += [
            "--mcp-config",
            json.dumps({"mcpServers": {"tracker": MCP_SERVER, "tracker2": MCP_SERVER}}),
        ]
    return options


def judge(case: Json) -> Json:
    set_up(case)
    tool, tool_input = case["tool"], case["input"]
    calls = [Call(tool, tool_input)]
    if tool == "Edit":
        calls.insert(0, Call("Read", {"file_path": tool_input["file_path"]}))
    if tool == "Bash":
        # Some verdicts change once the session's shell has started. The later one counts.
        calls += [bash(f"cd {PROJECT}"), Call(tool, tool_input, before=restore_files)]
    events = run_session(calls, lambda _: False, client_options(tool))
    row = {name: case[name] for name in CASE_FIELDS if name in case}
    row |= {
        "cwd": str(PROJECT),
        "home": str(HOME),
        "decision": decision(calls[-1], events),
    }
    if tool == "Bash" and (first := decision(calls[0], events)) != row["decision"]:
        row["decision_before_first_command"] = first
    return row | {"client_version": VERSION}


def main() -> None:
    with (
        (OUT / "cases.jsonl").open() as cases,
        (OUT / "verdicts.jsonl").open("w") as verdicts,
    ):
        for case in map(json.loads, cases):
            row = judge({"scope": "project", "trusted": True, **case})
            print(json.dumps(row), file=verdicts, flush=True)
            if case.get("decision", row["decision"]) != row["decision"]:
                print(f"{case['id']}: was {case['decision']}, is now {row['decision']}")


if __name__ == "__main__":
    main()
