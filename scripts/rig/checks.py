"""Runs OUT/failstream, and checks what it says."""

import json
import subprocess
from pathlib import Path
from typing import Any

from model import Json
from scratch import HOME, MANAGED, OUT, PROJECT


def failstream(*arguments: str) -> Any:
    environment = {
        "HOME": str(HOME),
        "FAILSTREAM_STORE": str(HOME / "store"),
        "FAILSTREAM_MANAGED_DIR": str(MANAGED),
    }
    command = [str(OUT / "failstream"), *arguments, "--format", "json"]
    done = subprocess.run(
        command,
        cwd=PROJECT,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        check=True,
        timeout=600,
    )
    return json.loads(done.stdout)


def expect(what: str, got: object, wanted: object) -> None:
    if got != wanted:
        raise SystemExit(f"FAIL: {what}: wanted {wanted!r}, got {got!r}")
    print(f"ok: {what}")


def proposal_for(proposals: list[Json], action: str, rule: str) -> Json:
    found = [
        it for it in proposals if it["rule_action"] == action and it["rules"] == [rule]
    ]
    expect(f"one proposal is to {action} {rule}", len(found), 1)
    return found[0]


def files_in(folder: Path) -> dict[Path, bytes]:
    """Without git's own, to which a client may add."""
    files = (it for it in folder.rglob("*") if it.is_file() and ".git" not in it.parts)
    return {path: path.read_bytes() for path in files}
