"""The harness and local/ over it, read as one."""

from collections.abc import Iterator
from contextlib import suppress

from agentharness.changes.files import Files
from agentharness.home import Home

_MOST_DEPTH = 8


def markdown_files(home: Home, files: Files, kind: str) -> dict[str, str]:
    """The paths of the notes in one folder, by their name without `.md`. A local one wins."""
    found: dict[str, str] = {}
    for layer in (home.harness, home.local):
        found |= dict(_notes_under(files, f"{layer}/{kind}"))
    return dict(sorted(found.items()))


def overview_files(home: Home, files: Files) -> dict[str, str]:
    """The path of each project's overview, in any letter case, by the project's name. A local one wins."""
    found = {}
    for top in (f"{home.harness}/projects", f"{home.local}/projects"):
        for project in files.entries(top):
            with suppress(OSError):  # a loop of links, or a folder of another user's
                for name in [] if project.startswith(".") else files.entries(f"{top}/{project}"):
                    if name.lower() == "overview.md" and files.kind(f"{top}/{project}/{name}") == "file":
                        found[project] = f"{top}/{project}/{name}"
                        break
    return dict(sorted(found.items()))


def _notes_under(files: Files, folder: str, prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, kind in files.entries(folder).items():
        if name.startswith("."):
            continue
        path = f"{folder}/{name}"
        try:
            found = files.kind(path) if kind == "link" else kind
        except OSError:  # a loop of links is as dead as a dangling one
            continue
        if found == "folder" and prefix.count("/") < _MOST_DEPTH:
            if kind == "folder" or not files.real(folder).is_relative_to(files.real(path)):
                yield from _notes_under(files, path, f"{prefix}{name}/")
        elif found == "file" and name.lower().endswith(".md") and name.lower() != "readme.md":
            yield prefix + name[: -len(".md")], path
