"""Moves the repo's branch, and keeps its index in step so that plain git works too."""

import os
import time
from contextlib import suppress
from pathlib import Path

from agentharness.changes.record import RefStep
from agentharness.git import Git
from agentharness.home import BRANCH, Home

# The branch's `ls-tree`, with the commit's id before and after it. With it, `status` needs no git.
LISTING = "agentharness/listing"
_NO_COMMIT = "0" * 40


def move(home: Home, ref: RefStep) -> None:
    Git(home, home.repo).run("update-ref", BRANCH, ref.new or _NO_COMMIT, ref.old or _NO_COMMIT)


def has_moved(home: Home, ref: RefStep) -> bool:
    """Asked after an interruption, which may have left git's locks behind."""
    for name in (BRANCH, "HEAD", "index"):
        clear_stale_lock(home.repo / f"{name}.lock")
    return Git(home, home.repo).resolve(BRANCH) == ref.new


def clear_stale_lock(lock: Path) -> None:
    # A live git lets go within moments; a killed one never does.
    for _ in range(20):
        if not lock.exists():
            return
        time.sleep(0.05)
    lock.unlink(missing_ok=True)


def align_index(home: Home, ref: RefStep) -> None:
    git = Git(home, home.repo)
    clear_stale_lock(home.repo / "index.lock")
    git.run("read-tree", ref.new or "--empty")
    if not ref.new:
        return
    listing = git.run("ls-tree", "-r", "-z", "--full-tree", ref.new)
    if roots := set(map(Path, ref.unread)):
        paths = (Path(os.fsdecode(line.partition(b"\t")[2])) for line in listing.split(b"\0")[:-1])
        unread = b"".join(
            bytes(path) + b"\0" for path in paths if not roots.isdisjoint([path, *path.parents])
        )
        work_tree = {"GIT_WORK_TREE": str(home.path)}
        git.run("update-index", "--skip-worktree", "-z", "--stdin", stdin=unread, env=work_tree)
    draft = home.repo / f"{LISTING}.draft"
    with suppress(OSError):
        draft.write_bytes(ref.new.encode() + listing + ref.new.encode())
        draft.replace(home.repo / LISTING)
