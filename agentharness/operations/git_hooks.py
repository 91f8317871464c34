"""Holds plain git to the same checks as our own commit and push."""

from pathlib import Path

from agentharness.changes.files import Files
from agentharness.changes.record import is_interrupted
from agentharness.errors import RefusedError
from agentharness.guard.scanner import Guard, SecretsFoundError
from agentharness.home import Home
from agentharness.operations.commit import MassDeletionError
from agentharness.repo.inspection import faults_in
from agentharness.repo.outgoing import check_outgoing
from agentharness.repo.store import Repo
from agentharness.repo.tree import CONFIG, lost_files, parse_listing
from agentharness.text import first_few


def check_staged(home: Home) -> None:
    if is_interrupted(home):
        raise RefusedError(
            "an agentharness operation is under way or was interrupted", "run `agentharness commit`"
        )
    repo = Repo.open(home)
    # `git commit -a` stages into an index of its own.
    index = {"GIT_INDEX_FILE": str(home.expand(name))} if (name := home.env.get("GIT_INDEX_FILE")) else {}
    staged = parse_listing(repo.git.run("ls-files", "-s", "-z", env=index), blob_field=1)
    committed = repo.tree(repo.head)
    if lost := lost_files(committed, staged):
        raise MassDeletionError(lost)
    faults = faults_in(repo, staged, committed, "the staged") + [f"{CONFIG}: it is missing"] * (
        CONFIG not in staged
    )
    if faults:
        hint = "unstage these with `git reset -q`; to sync another path, use `agentharness track PATH`"
        raise RefusedError("commit refused: the repo may not hold", hint, first_few(faults))
    new = {path: entry for path, entry in staged.items() if committed.get(path) != entry}
    repo.load(new.values())
    _refuse_secrets(home, {path: repo.read(entry) for path, entry in new.items()})


def check_message(home: Home, path: Path) -> None:
    # Below the scissors, `git commit -v` shows a diff that is not part of the message.
    _refuse_secrets(
        home, {"commit message": path.read_bytes().partition(b" ------------------------ >8 ")[0]}
    )


def check_push(home: Home, updates: str) -> None:
    """Git gives a line for each ref: its name and commit here, then its name and commit on the remote."""
    repo = Repo.open(home)
    rows = [line.split() for line in updates.splitlines() if line.strip()]
    if tips := [row[1] for row in rows if row[1].strip("0")]:
        check_outgoing(
            repo, Guard.load(home, Files()), tips, list(repo.describe_objects(row[3] for row in rows))
        )


def _refuse_secrets(home: Home, contents: dict[str, bytes]) -> None:
    guard = Guard.load(home, Files())
    if findings := [finding for name, data in contents.items() for finding in guard.scan(name, data)]:
        raise SecretsFoundError("commit", findings)
