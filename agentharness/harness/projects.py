"""The projects that the harness describes, and the one that a folder belongs to."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from agentharness.changes.files import Files
from agentharness.harness.checkout import find_checkout, repo_identity
from agentharness.home import Home
from agentharness.notes.frontmatter import Note, parse_note

OVERVIEW = "OVERVIEW.md"


class Project(NamedTuple):
    name: str
    description: str
    overview: Path
    # As written, with `~`. A project may lie in another place on each machine.
    paths: tuple[str, ...]
    remotes: tuple[str, ...]

    def folders(self, home: Home) -> list[str]:
        """Its paths on this machine, with links resolved."""
        written = (re.sub(r"^\$(HOME\b|\{HOME\})", "~", path) for path in self.paths)
        return [os.path.realpath(home.expand(path)) for path in written if path.startswith(("~", "/"))]


def load_projects(home: Home, files: Files) -> list[Project]:
    """Sorted by name. A project in local/ hides a shared one of the same name."""
    found = {}
    for root in (home.harness / "projects", home.local / "projects"):
        for name in files.entries(root):
            if not name.startswith(".") and (project := _load(files, root / name)):
                found[name] = project
    return sorted(found.values())


def project_at(home: Home, projects: list[Project], folder: Path) -> Project | None:
    """The project with the nearest path above the folder or, failing that, with its git remote."""
    place = os.path.realpath(folder)
    checkout = find_checkout(Path(place))
    places = [place]
    ranked = []
    if checkout:
        # In a linked worktree, the same folder of the main one counts too.
        places.append(os.path.normpath(checkout.main / os.path.relpath(place, checkout.top)))
        remotes = [repo_identity(url) for url in checkout.remotes]
    for project in projects:
        by_path = [
            here[len(path) :].count("/")
            for path in project.folders(home)
            for here in places
            if f"{here}/".startswith(f"{path}/")
        ]
        ranked += [(steps, 0, 0, project) for steps in by_path]
        for identity in map(repo_identity, project.remotes):
            if checkout and identity in remotes:
                steps = place[len(str(checkout.top)) :].count("/")
                ranked.append((steps, 1, remotes.index(identity), project))
    return min(ranked)[-1] if ranked else None


def _load(files: Files, folder: Path) -> Project | None:
    overview = folder / OVERVIEW
    if (text := files.text(overview)) is None:
        names = [name for name in files.entries(folder) if name.lower() == OVERVIEW.lower()]
        if not names or (text := files.text(overview := folder / names[0])) is None:
            return None
    note = parse_note(text)
    return Project(
        folder.name, note.string("description"), overview, _list(note, "path"), _list(note, "remote")
    )


def _list(note: Note, key: str) -> tuple[str, ...]:
    """Unlike `Note.strings`, leaves a comma alone: a path may hold one."""
    value = note.fields.get(key)
    return tuple(str(item).strip() for item in (value if isinstance(value, list) else [value]) if item)
