"""From prompts in the real client to a rule, its effect, and back. OUT/failstream is the binary to try."""

from checks import expect, failstream, files_in, proposal_for
from client import VERSION, decision, run_session
from model import bash
from scratch import PROJECT, put, reset

SESSIONS = 5
SETTINGS = PROJECT / ".claude/settings.local.json"
# Laid out as no program would, so that only the very bytes compare equal.
OWN_SETTINGS = '{\n\t"permissions" : {"allow": ["Bash(make lint)"]},\n\n\t"cleanupPeriodDays":90\n}'
APPROVED, REFUSED, UNRELATED = "cargo test", "git push", "cargo publish"


def session(*commands: str) -> list[str]:
    """The client's decisions, with a person who approves only the tests."""
    calls = [bash(command) for command in commands]
    events = run_session(
        calls, lambda tool_input: tool_input["command"].startswith(APPROVED)
    )
    return [decision(call, events) for call in calls]


def work(first: int) -> list[list[str]]:
    """Several sessions, each with arguments of its own."""
    numbers = range(first, first + SESSIONS)
    return [
        session("make lint", f"{APPROVED} case_{n}", f"{REFUSED} origin topic-{n}")
        for n in numbers
    ]


def main() -> None:
    print(f"Claude Code {VERSION}")
    reset()
    put(SETTINGS, OWN_SETTINGS)
    put(PROJECT / "CLAUDE.md", "# Notes\n\nKeep commits small.")
    original = files_in(PROJECT)

    expect(
        "the client asks in every session",
        work(0),
        [["allow", "ask", "ask"]] * SESSIONS,
    )
    expect("ingest finds every call", failstream("ingest")["calls_read"], 3 * SESSIONS)
    proposals = failstream("proposals")
    opening, closing = (
        proposal_for(proposals, "allow", f"Bash({APPROVED} *)"),
        proposal_for(proposals, "deny", f"Bash({REFUSED} *)"),
    )
    spared = opening["replay"]["asks_before"] - opening["replay"]["asks_after"]
    expect("the allow rule promises one prompt fewer in each session", spared, SESSIONS)
    expect(
        "the deny rule promises to block nothing that worked",
        closing["replay"]["successes_blocked"],
        0,
    )

    for proposal in (opening, closing):
        status = failstream("accept", proposal["id"], "--yes", "--allow-loosening")[0][
            "status"
        ]
        expect(f"{proposal['rules'][0]} is accepted", status, "accepted")
    expect(
        "the client now allows the one and denies the other",
        work(SESSIONS),
        [["allow", "allow", "deny"]] * SESSIONS,
    )
    expect(
        "the client still asks about another subcommand", session(UNRELATED), ["ask"]
    )

    failstream("ingest")
    effects = {effect["id"]: effect for effect in failstream("effect")}
    expect("effect measures both changes", set(effects), {opening["id"], closing["id"]})
    expect("the allow rule helped", effects[opening["id"]]["verdict"], "helped")

    for proposal in (opening, closing):
        expect(
            f"{proposal['rules'][0]} is undone",
            failstream("undo", proposal["id"], "--yes")[0]["status"],
            "undone",
        )
    expect(
        "the project has its original bytes, and no other file",
        files_in(PROJECT),
        original,
    )
    expect("the client asks again", session(APPROVED, REFUSED), ["ask", "ask"])


if __name__ == "__main__":
    main()
