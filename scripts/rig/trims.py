"""Each `trim` that writes a setting, against the real client. OUT/failstream is the binary to try.

The same scripted work is done before and after `accept`. The saving that the model's side measures must lie in the proposal's range.
"""

import shutil
from collections.abc import Callable

from checks import expect, failstream, files_in
from client import VERSION, run_session
from full_circle import OWN_SETTINGS, SETTINGS
from meter import Meter
from model import Call, Json, bash
from scratch import HOME, PROJECT, put, reset

SESSIONS = 5
OPTIONS = ["--model", "claude-opus-4-8"]


def text(name: str, size: int) -> str:
    return "".join(f"{name} line {n:06} of a file\n" for n in range(size // 28))


def long_work() -> list[Call]:
    """The context grows by about 3,000 tokens in each step."""
    for n in range(90):
        put(PROJECT / f"part{n}.txt", text(f"p{n:02}", 10_000))
    return [Call("Read", {"file_path": f"{PROJECT}/part{n}.txt"}) for n in range(90)]


def loud_work() -> list[Call]:
    put(PROJECT / "log.txt", text("log", 25_000))
    return [bash("cat log.txt"), *(bash(f"echo {n}") for n in range(20))]


def quiet_work() -> list[Call]:
    return [bash(f"echo {n}") for n in range(10)]


def work_beside_skills() -> list[Call]:
    for n in range(10):
        front = f"name: chore{n}\ndescription: {'Does one of the chores. ' * 12}"
        put(PROJECT / f".claude/skills/chore{n}/SKILL.md", f"---\n{front}\n---\nGo.\n")
    return quiet_work()


def cost(work: Callable[[], list[Call]], name: str) -> tuple[float, int]:
    """The dollars of all sessions, and the largest context. No session shares a cache with another."""
    meters = [Meter() for _ in range(SESSIONS)]
    for meter in meters:
        run_session(work(), lambda _: True, OPTIONS, meter)
    usd = sum(meter.usd for meter in meters)
    peak = max(meter.peak for meter in meters)
    print(f"{name}: ${usd:.4f}, and at most {peak} tokens")
    return usd, peak


def check(title: str, work: Callable[[], list[Call]]) -> tuple[Json, int, int]:
    """Gives the proposal, and the largest context before and after it."""
    reset()
    put(SETTINGS, OWN_SETTINGS)
    before, peak_before = cost(work, f"{title}, before")
    files = files_in(PROJECT)
    failstream("ingest")
    billed = sum(it["usd"] for it in failstream("bill"))
    expect("the bill is what the model charged", round(billed, 4), round(before, 4))
    found = [it for it in failstream("proposals") if it["title"].startswith(title)]
    expect(f"one proposal is to {title}", len(found), 1)
    failstream("accept", found[0]["id"])
    after, peak_after = cost(work, f"{title}, after")
    low, high = (found[0]["saves"][it] for it in ("usd_low", "usd_high"))
    saved = before - after
    expect(f"${saved:.4f} lies in {low} to {high}", low <= saved <= high, True)
    failstream("ingest")
    expect("its effect is seen", failstream("effect")[0]["verdict"], "helped")
    failstream("undo", found[0]["id"])
    expect("undo restores the bytes", files_in(PROJECT), files)
    shutil.rmtree(HOME / "store")
    return found[0], peak_before, peak_after


def main() -> None:
    print(f"Claude Code {VERSION}")
    _, before, after = check("Turn off", quiet_work)
    expect("the tools' descriptions are gone", before - after > 3000, True)
    _, before, after = check("Stop describing", work_beside_skills)
    expect("the skills' descriptions are gone", before - after > 600, True)
    _, before, after = check("Cap the output", loud_work)
    expect("the long output is gone", before - after > 5000, True)
    proposal, _, after = check("Compact the context", long_work)
    size = int(proposal["setting"]["value"]) - 33_000
    expect(f"it compacts near {size} tokens", abs(after - size) < 5000, True)


if __name__ == "__main__":
    main()
