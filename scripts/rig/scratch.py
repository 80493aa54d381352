"""The files of the throw-away root that isolate.sh makes."""

import json
import shutil
import socket
from collections.abc import Container
from pathlib import Path

# These functions wipe the home and the project.
if __file__ != "/opt/rig/scratch.py" or [name for _, name in socket.if_nameindex()] != [
    "lo"
]:
    raise SystemExit("run this through isolate.sh")

HOME, PROJECT, OUT = Path("/home/user"), Path("/project"), Path("/out")
SHARED, MANAGED, STUBS = (
    Path("/srv/shared"),
    Path("/etc/claude-code"),
    Path("/opt/stubs"),
)
STUB_NAMES = """
    npm npmx npx pnpm yarn cargo docker rm rmdir curl wget make pytest python node go gh kubectl
    terraform sudo uv watch jq lsof"""
API_KEY = "dummy-key-for-the-scripted-model"


def put(path: Path, content: object, mode: int = 0o644) -> None:
    """Writes text as it is, and anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
    )
    path.chmod(mode)


def empty(folder: Path, keep: Container[str] = ()) -> None:
    for path in folder.iterdir():
        if path.name in keep:
            continue
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def reset(trusted: bool = True) -> None:
    """Leaves an empty project, and a client that has been set up."""
    for folder in (HOME, PROJECT, SHARED, MANAGED, STUBS):
        empty(folder)
    for name in STUB_NAMES.split():
        put(STUBS / name, "#!/bin/sh\n", 0o755)
    # The model's commands have CLAUDECODE set. The client's own checks need the real git.
    put(
        STUBS / "git",
        '#!/bin/sh\n[ -n "$CLAUDECODE" ] || exec /usr/bin/git "$@"\n',
        0o755,
    )
    state = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [API_KEY[-20:]], "rejected": []},
        "projects": {str(PROJECT): {"hasTrustDialogAccepted": trusted}},
    }
    put(HOME / ".claude.json", state)
