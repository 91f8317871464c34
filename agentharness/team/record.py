"""`[teams.NAME]` in harness.toml: an address, a commit and a folder, and none of the team's text."""

import re
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any, NamedTuple

from agentharness.changes.files import Files
from agentharness.changes.plan import Edit
from agentharness.config import Config, edit_toml
from agentharness.git import Git
from agentharness.home import Home
from agentharness.team.manifest import AGENT, why_unfit_url


class Membership(NamedTuple):
    name: str
    url: str
    commit: str
    # Holds the team's repo and the projects.
    folder: Path

    @property
    def root(self) -> Path:
        return self.folder / AGENT

    @property
    def is_unpublished(self) -> bool:
        """The founder's clone is the only copy."""
        return self.url == str(self.root)


def load_memberships(home: Home, files: Files) -> dict[str, Membership]:
    config, found = Config.load(home, files), {}
    for name, table in config.shared.table("teams").tables().items():
        url, commit = table.get("url", ""), table.get("commit", "").lower()
        if complaint := why_unfit_url(url) if url else "is missing":
            raise table.error("url", complaint)
        if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", commit):
            raise table.error("commit", "must be a commit's full hash")
        path = config.local.table("teams").table(name).get("path", table.get("path", f"~/teams/{name}"))
        folder = home.expand(path if path.startswith(("~", "/")) else f"~/{path}")
        found[name] = Membership(name, url, commit, folder)
    return found


def record(home: Home, files: Files, team: Membership) -> list[Edit]:
    """A folder other than the recorded one is this machine's own."""
    known, path = load_memberships(home, files).get(team.name), home.show(team.folder)

    def put(target: Path, **values: str) -> Edit:
        def change(document: MutableMapping[str, Any]) -> None:
            import tomlkit

            document.setdefault("teams", tomlkit.table(is_super_table=True))
            if team.name in document["teams"]:
                document["teams"][team.name].update(values)
            else:
                document["teams"][team.name] = values

        return edit_toml(home, files, target, change)

    if not known:
        return [put(home.config, url=team.url, commit=team.commit, path=path)]
    moved = [put(home.local_config, path=path)] if known.folder != team.folder else []
    changed = {
        key: getattr(team, key) for key in ("url", "commit") if getattr(team, key) != getattr(known, key)
    }
    return moved + ([put(home.config, **changed)] if changed else [])


def team_warnings(home: Home, files: Files) -> list[str]:
    warnings = []
    for team in load_memberships(home, files).values():
        try:
            head = (team.root / ".git/HEAD").read_text("utf-8", "replace").strip()
        except OSError:
            warnings.append(f"Team {team.name} is not on this machine: run `agentharness team join`")
            continue
        if head.startswith("ref: "):
            head = Git(home, team.root / ".git").resolve(head.removeprefix("ref: ")) or ""
        if head != team.commit:
            warnings.append(
                f"{home.show(team.root)} is not at the pinned commit: "
                "`agentharness team join` moves it there, and `team update` moves the pin"
            )
    return warnings
