"""Looks for secrets in the harness, in any files, or in history."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from agentharness.allowlist import MOST_BYTES
from agentharness.changes.files import Files
from agentharness.changes.plan import File, Plan
from agentharness.config import Config
from agentharness.errors import RefusedError, UsageError
from agentharness.guard.allowed import FILE, record_false_alarms
from agentharness.guard.scanner import Finding, Guard
from agentharness.home import Home
from agentharness.text import count


class Report(NamedTuple):
    findings: list[Finding]
    files: int = 0
    # Each with the reason. What was not read is not known to be clean.
    unread: Sequence[str] = ()


def public_guard(home: Home, files: Files) -> Guard:
    from agentharness.guard.public import PublicGuard
    from agentharness.operations.secret_names import private_terms

    allowed = [text for table in Config.load(home, files) for text in table.table("public").strings("allow")]
    return PublicGuard(home, files, private_terms(home, files), allowed)


def scan_harness(home: Home, files: Files, guard: Guard) -> Report:
    """Everything that a commit would hold, changed or not."""
    from agentharness.repo.snapshot import Scope, take_snapshot
    from agentharness.repo.store import Repo

    home.require_harness()
    repo = Repo(home)
    tree = take_snapshot(repo, files, Scope.of(Config.load(home, files)), {}).tree
    return Report([found for path in tree for found in guard.scan(path, repo.read(tree[path]))], len(tree))


def scan_paths(home: Home, files: Files, guard: Guard, paths: Sequence[str]) -> Report:
    """Findings carry their paths as the user wrote them."""
    findings: list[Finding] = []
    unread: list[str] = []
    places = {place: typed for path in paths for typed, place in _files_at(home, files, path, unread)}
    for place, typed in places.items():
        try:
            if files.size(place) > MOST_BYTES:
                unread.append(f"{typed}: it is over the limit of {MOST_BYTES >> 20} MB")
            elif isinstance(state := files.state(files.real(place), remember=False), File):
                found = guard.scan(_name_of(home, place), state.data)
                shown = guard.masked(typed) if any(f.shown_path != f.path for f in found) else typed
                findings += [finding._replace(path=place, safe_path=shown) for finding in found]
        except OSError as error:
            unread.append(f"{typed}: {error.strerror}")
    return Report(findings, len(places), unread)


def scan_history(home: Home, guard: Guard) -> tuple[list[Finding], list[Finding]]:
    """What is in pushed commits, and what is in the others, on any branch or tag."""
    from agentharness.repo.outgoing import scan_commits
    from agentharness.repo.store import Repo

    git = Repo.open(home).git
    return scan_commits(git, guard, ["--remotes"], []), scan_commits(git, guard, ["--all"], ["--remotes"])


def plan_allow(home: Home, files: Files, place: str, reason: str) -> Plan:
    """`place` is PATH or PATH:LINE. A finding that is no longer in the live file is looked for in history."""
    typed, _, number = place.rpartition(":")
    typed, line = (typed, int(number)) if typed and number.isdecimal() else (place, None)
    guard, path = Guard.load(home, files), home.expand(typed)
    name = _name_of(home, path)

    def chosen(findings: Sequence[Finding]) -> list[Finding]:
        return [found for found in findings if found.path in (name, typed) and line in (None, found.line)]

    home.require_harness()
    if guard.scan("reason", reason.encode("utf-8", "replace")):
        raise UsageError("the reason looks like a secret itself", "say why without quoting the value")
    findings = chosen(guard.scan(name, files.read(path) or b""))
    if not findings and home.launcher.exists():
        findings = chosen([found for part in scan_history(home, guard) for found in part])
    if not findings:
        hint = "give a place that `agentharness scan` or `scan --history` lists, as PATH:LINE"
        raise RefusedError(f"the guard finds nothing at {guard.masked(place)}", hint)
    done = [f"Allowed {finding}" for finding in findings]
    done.append(f"Recorded {count(len(findings), 'false alarm')} in {home.show(home.harness / FILE)}.")
    return Plan([record_false_alarms(home, files, findings, " ".join(reason.split()))], done=done)


def _name_of(home: Home, path: str | Path) -> str:
    """As the repo would name it, so that the recorded false alarms apply."""
    return home.show(path).removeprefix("~/")


def _files_at(home: Home, files: Files, typed: str, unread: list[str]) -> Iterator[tuple[str, str]]:
    if not files.kind(home.expand(typed)):
        raise UsageError(f"there is no file or folder {typed}", "check the path")
    pending = [(typed, str(home.expand(typed)), True)]
    while pending:
        shown, place, named = pending.pop()
        try:
            kind = files.kind(place)
            if kind == "file":
                yield shown, place
            elif kind == "other" and named:
                unread.append(f"{shown}: it is not a regular file; pipe it to `agentharness scan -`")
            elif kind == "folder" and (named or files.kind(place, follow=False) != "link"):
                prefix = "" if shown == "." else f"{shown.rstrip('/')}/"
                names = [
                    name for name in files.entries(place) if name != ".git" and Path(place, name) != home.repo
                ]
                pending += [(prefix + name, f"{place}/{name}", False) for name in reversed(names)]
        except OSError as error:
            unread.append(f"{shown}: {error.strerror}")
