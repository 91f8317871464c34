"""Checks every object that a push would send."""

from collections.abc import Iterator, Sequence

from agentharness.allowlist import CREDENTIALS, MOST_BYTES, TOO_LARGE, Allowlist, is_within, why_denied
from agentharness.errors import RefusedError
from agentharness.git import Git
from agentharness.guard.scanner import Finding, Guard, SecretsFoundError
from agentharness.repo.store import Repo
from agentharness.repo.tree import CONFIG
from agentharness.text import first_few

_TAKE_BACK = "take the commits back with `git --git-dir ~/.agent-harness.git reset --soft COMMIT`, then sync"


def check_outgoing(repo: Repo, guard: Guard, tips: Sequence[str], known: Sequence[str]) -> None:
    """`known` must be what the remote itself reports, not what we remember of it."""
    if faults := list(dict.fromkeys(_stray_paths(repo, tips, known))):
        raise RefusedError(
            "push refused: unpushed commits hold files that must not leave this machine",
            f"`agentharness secret purge` drops credential files; for others, {_TAKE_BACK}",
            first_few(faults),
        )
    if findings := scan_commits(repo.git, guard, tips, known):
        raise SecretsFoundError("push", findings)


def scan_commits(git: Git, guard: Guard, tips: Sequence[str], known: Sequence[str]) -> list[Finding]:
    """Whole objects, not diffs: a secret that a later commit removed is still sent."""
    repo = Repo(git.home, git.git_dir)
    # Each blob's paths, with the oldest commit that wrote it there.
    written: dict[str, dict[str, str]] = {}
    for commit, path, blob in _written(git, tips, known):
        written.setdefault(blob, {})[path] = commit
    listed = git.text("rev-list", "--objects", "--no-object-names", *tips, "--not", *known).split()
    objects = {name: about for name, about in repo.describe_objects(listed).items() if about[0] != "tree"}
    if large := [name for name, (_, size) in objects.items() if size > MOST_BYTES]:
        details = [f"~/{path}: {TOO_LARGE}" for name in large for path in written.get(name, [name])]
        raise RefusedError("a committed file is too large to check", _TAKE_BACK, details)
    findings = []
    for name, data in repo.objects(list(objects)):
        kind = objects[name][0]
        # A commit's or a tag's header is read too, but the lines that count are its message's.
        header = 0 if kind == "blob" else data.partition(b"\n\n")[0].count(b"\n") + 2
        for path, commit in written.pop(name, {f"{kind} message": name}).items():
            findings += [
                finding._replace(commit=commit, line=max(0, finding.line - header))
                for finding in guard.scan(path, data)
            ]
    # A new name for content that the remote has brings no new blob.
    for path, commit in (item for places in written.values() for item in places.items()):
        findings += [finding._replace(commit=commit) for finding in guard.scan(path, b"")]
    return findings


def _written(git: Git, tips: Sequence[str], known: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """(commit, path, blob) for each file that a commit has and none of its parents had."""
    commits = git.run("rev-list", *tips, "--not", *known)
    raw = git.run("diff-tree", "--stdin", "-r", "-c", "--root", "--raw", "-z", "--no-renames", stdin=commits)
    fields, commit = iter(raw.decode("utf-8", "surrogateescape").split("\0")), ""
    for field in fields:
        if not field.startswith(":"):
            commit = field
        elif (path := next(fields)) and (blob := field.split()[-2]).strip("0"):
            yield commit, path, blob


def _stray_paths(repo: Repo, tips: Sequence[str], known: Sequence[str]) -> Iterator[str]:
    allowlists: dict[str, Allowlist | None] = {}
    for commit, path, _ in _written(repo.git, tips, known):
        if not Allowlist().why_not(path):
            continue
        if commit not in allowlists:
            tree = repo.tree(commit)
            allowlists[commit] = repo.allowlist(tree) if CONFIG in tree else None
        # History from before the takeover had its own allowlist.
        allowlist = allowlists[commit]
        reason = allowlist.why_not(path) if allowlist and not is_within(path, allowlist.frozen) else None
        if reason := CREDENTIALS if why_denied(path) == CREDENTIALS else reason:
            yield f"~/{path} in {commit[:8]}: {reason}"
