"""The tree that a commit would record now."""

from typing import NamedTuple

from agentharness.allowlist import is_within
from agentharness.changes.files import Files
from agentharness.config import Config
from agentharness.repo.snapshot import Scope, take_snapshot, worth_reporting
from agentharness.repo.store import Repo
from agentharness.repo.sync_record import Standing
from agentharness.repo.tree import CONFIG, Tree, clashes, differences, named_by


class Draft(NamedTuple):
    scope: Scope
    committed: Tree
    tree: Tree
    left_out: dict[str, str]
    # Paths whose entry does not come from a live file that plain git can see.
    unread: tuple[str, ...]
    # Deleted from the tree only because they left the allowlist.
    untracked: set[str]
    # To be saved with the commit.
    standing: Standing

    @property
    def changes(self) -> dict[str, str]:
        found = differences(self.committed, self.tree)
        return {path: "untracked" if path in self.untracked else change for path, change in found.items()}


def draft_commit(repo: Repo, files: Files, parent: str | None) -> Draft:
    scope = Scope.of(Config.load(repo.home, files))
    committed, standing = repo.tree(parent), Standing.load(repo.home, files)
    behind = standing.behind
    snapshot = take_snapshot(repo, files, scope, committed)
    # What we did not read, we carry over: it is not gone, only not here.
    not_read = {*scope.left_alone, *behind, *snapshot.left_out}
    carried = {path: entry for path, entry in committed.items() if not_read and is_within(path, not_read)}
    tree = {path: entry for path, entry in snapshot.tree.items() if path not in behind} | carried
    allowlist = repo.allowlist(committed) if CONFIG in behind else scope.allowlist
    doubtful = tree.keys() | committed.keys() if CONFIG in behind else committed.keys() - snapshot.tree.keys()
    untracked = {
        path for path in doubtful if allowlist.why_not(path) and not is_within(path, allowlist.frozen)
    }
    tree = {path: entry for path, entry in tree.items() if path not in untracked}
    left_out = worth_reporting(snapshot.left_out)
    for names in clashes(tree) if carried else ():
        for path in (
            path for name in names if not named_by(name, carried) for path in named_by(name, list(tree))
        ):
            left_out[path] = "its name clashes with a file that is in the repo but not on this machine"
            del tree[path]
    # A skipped file that is not here must arrive once the skip ends, not count as deleted.
    absent = [p for p in carried if is_within(p, scope.skipped) and not files.kind(repo.home.path / p)]
    # And were a path tracked again later, an old entry for it would read as its deletion.
    behind = {
        path: entry for path, entry in (behind | dict.fromkeys(absent)).items() if path not in untracked
    }
    unread = (*scope.linked_roots(repo.home, files), *carried)
    return Draft(scope, committed, tree, left_out, unread, untracked, standing._replace(behind=behind))
