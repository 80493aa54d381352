"""As full_circle.py, for Gemini CLI or OpenCode. OUT/failstream is the binary to try."""

import subprocess
import sys
from pathlib import Path

from checks import expect, failstream, files_in, proposal_for
from native import CLIENTS
from scratch import HOME, PROJECT, put, reset

SESSIONS = 5
APPROVED, REFUSED, UNRELATED = "cargo test", "git push", "cargo publish"
RULES = {"gemini": 'commandPrefix = "{}"', "opencode": "{} *"}
# By default OpenCode asks about no command. A project's table would replace this word.
ASKING = '{\n  "$schema": "https://opencode.ai/config.json",\n  "permission": {"bash": "ask"}\n}'
OWN_SETTINGS = '{\n\t"$schema": "https://opencode.ai/config.json",\n\t// Ours\n\t"share" : "disabled",\n}'
# A quicker answer would look like no prompt at all.
ANSWER_SECONDS = 2.5


def configuration() -> dict[Path, bytes]:
    return files_in(PROJECT) | files_in(HOME / ".gemini/policies")


def main(agent: str) -> None:
    client = CLIENTS[agent]

    def sessions(*commands: str) -> list[str]:
        """The client's decisions, with a person who approves only the tests."""
        cases = [{"command": command} for command in commands]
        return client.decide(
            cases, lambda it: it.startswith(APPROVED), pause=ANSWER_SECONDS
        )

    def work(first: int) -> list[str]:
        numbers = range(first, first + SESSIONS)
        pairs = ((f"{APPROVED} case_{n}", f"{REFUSED} origin b{n}") for n in numbers)
        return sessions(*(command for pair in pairs for command in pair))

    print(agent, client.version())
    reset()
    subprocess.run(["git", "init", "--quiet", PROJECT], check=True)
    put(HOME / ".config/opencode/opencode.json", ASKING)
    put(PROJECT / "opencode.jsonc", OWN_SETTINGS)
    original = configuration()

    expect("the client asks in every session", work(0), ["ask", "ask"] * SESSIONS)
    expect("ingest finds every call", failstream("ingest")["calls_read"], 2 * SESSIONS)
    proposals = failstream("proposals")
    opening = proposal_for(proposals, "allow", RULES[agent].format(APPROVED))
    closing = proposal_for(proposals, "deny", RULES[agent].format(REFUSED))
    spared = opening["replay"]["asks_before"] - opening["replay"]["asks_after"]
    expect("the allow rule promises to spare every prompt", spared, SESSIONS)

    for proposal in (opening, closing):
        [accepted] = failstream("accept", proposal["id"], "--yes", "--allow-loosening")
        expect(f"{proposal['rules'][0]} is accepted", accepted["status"], "accepted")
    expect(
        "the client now allows the one and denies the other",
        work(SESSIONS),
        ["allow", "deny"] * SESSIONS,
    )
    expect("it still asks about another subcommand", sessions(UNRELATED), ["ask"])
    expect("the audit finds nothing", failstream("rules", "audit"), [])

    failstream("ingest")
    effects = {effect["id"]: effect for effect in failstream("effect")}
    expect("effect measures both changes", set(effects), {opening["id"], closing["id"]})
    expect("the allow rule helped", effects[opening["id"]]["verdict"], "helped")

    for proposal in (opening, closing):
        [undone] = failstream("undo", proposal["id"], "--yes")
        expect(f"{proposal['rules'][0]} is undone", undone["status"], "undone")
    expect("the configuration has its original bytes", configuration(), original)
    expect("the client asks again", sessions(APPROVED, REFUSED), ["ask", "ask"])


if __name__ == "__main__":
    main(sys.argv[1])
