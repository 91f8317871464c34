"""What a tool expects, as its tool file says it."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from agentharness.changes.files import Files
from agentharness.config import Table
from agentharness.home import HARNESS, LAUNCHER, Home

PURPOSES = ("grant", "hook", "skills", "mcp")
TRANSPORTS = ("stdio", "http", "sse")
_KEYS = (
    *("title", "command", "verified", "like"),
    *("folder", "folder_on_macos", "moved_by", "caveat", "caveat_fix"),
    *("dispatcher", "skills", "mcp", "commands", "subagents", "settings", "adopt"),
)
_PATTERN_KEYS = (*(("dispatcher", key) for key in ("rewrite", "rewrite_prose", "rejects")), ("mcp", "names"))
_CONFIG_ENDINGS = (".json", ".jsonc", ".toml", ".yaml", ".yml")


class Dispatcher(NamedTuple):
    path: Path
    # Front matter that a new file must start with.
    header: str
    most_characters: int
    # (pattern, replacement) for what the tool would misread: in prose only, and everywhere.
    rewrite_prose: list[list[str]]
    rewrite: list[list[str]]
    # Patterns that make the tool drop the whole file.
    rejects: tuple[str, ...]
    shadowed_by: tuple[Path, ...]
    also_loads: tuple[Path, ...]
    follows_imports: bool


class Skills(NamedTuple):
    path: Path | None
    reads_shared: bool
    reads_nested: bool
    also_reads: tuple[Path, ...]
    # The faults, as `harness.skills` names them, for which this tool drops a skill.
    drops: tuple[str, ...]
    # How many characters of one description, and of all of them, reach the model. 0 is no limit.
    most_characters: int
    budget: int


class Mcp(NamedTuple):
    path: Path
    key: tuple[str, ...]
    # For each transport, the shapes of an entry. We write the first and read them all.
    shapes: dict[str, list[dict[str, Any]]]
    # How the tool names a variable, with NAME for the name. Empty if it cannot.
    reference: str
    # Variables that a stdio server gets only if its entry asks for them. None if it gets them all.
    withholds: tuple[str, ...] | None
    # Keys that are written even when they are empty.
    required: tuple[str, ...]
    # A pattern for the names that it accepts.
    names: str


class Layout(NamedTuple):
    """How a tool keeps commands or subagents: one file each, at `path` with {name} filled in."""

    path: Path
    fields: tuple[str, ...]
    constants: dict[str, Any]
    # The key that holds the text in a TOML file.
    body: str
    arguments: str


class Setting(NamedTuple):
    """One thing to own: a key's value, an element of the array at that key, or with no key a whole file."""

    purpose: str
    path: Path
    key: tuple[str, ...]
    value: Any
    element: bool
    # For the user, where the setting does not explain itself.
    why: str


class Tool(NamedTuple):
    name: str
    title: str
    # The version of the real client that was seen sending our text to a model. Empty if none was.
    verified: str
    command: str
    folder: Path
    moved: bool
    # What render cannot arrange for this tool, and what the user can do about it.
    caveat: tuple[str, str]
    dispatcher: Dispatcher | None
    skills: Skills
    mcp: Mcp | None
    commands: Layout | None
    subagents: Layout | None
    settings: tuple[Setting, ...]
    # The tool file's values, for telling whether they changed.
    values: dict[str, Any]


class ToolReader:
    """Turns a tool file into a `Tool`, with its paths as they are on this machine."""

    def __init__(self, home: Home, files: Files, name: str, table: Table, remembered: str) -> None:
        self.home, self.files, self.name, self.table = home, files, name, table
        native = table.get("folder_on_macos", "") if sys.platform == "darwin" else ""
        usual = native or table.get("folder", "")
        if not usual.startswith(("~/", "/")):
            raise table.error("folder", 'must name the tool\'s own folder, such as "~/.mytool"')
        moved_by = table.table("moved_by")
        heeded = [key for key in moved_by.values if not (native and key.startswith("XDG_"))]
        places = [f"{home.env[key]}/{moved_by.get(key, '')}" for key in heeded if home.env.get(key)]
        place = next((place for place in [*places, remembered] if place.startswith(("~/", "/"))), "")
        self.folder = home.expand(place or usual)
        # Claude Code looks for .claude.json elsewhere even if the variable names the usual folder.
        self.moved = bool(place) and (
            self.folder != home.expand(usual) or "moved_path" in table.table("mcp").values
        )

    def read(self) -> Tool:
        table = self.table
        return Tool(
            self.name,
            table.get("title", self.name),
            table.get("verified", ""),
            table.get("command", ""),
            self.folder,
            self.moved,
            (table.get("caveat", ""), table.get("caveat_fix", "")),
            self._dispatcher(self._section("dispatcher")),
            self._skills(self._section("skills")),
            self._mcp(self._section("mcp")),
            self._layout(self._section("commands")),
            self._layout(self._section("subagents")),
            tuple(s for item in self._list_of_tables(table, "settings") for s in self._settings(item)),
            table.values,
        )

    def _section(self, key: str) -> Table:
        """`dispatcher = "AGENTS.md"` is short for a table that holds only a path."""
        value = self.table.values.get(key)
        return (
            Table({"path": value}, self.table.source, f"{key}.")
            if isinstance(value, str)
            else self.table.table(key)
        )

    def _list_of_tables(self, table: Table, key: str) -> list[Table]:
        value = table.values.get(key, [])
        items = value if isinstance(value, list) else [value]
        return [table._replace(values={key: item}).table(key) for item in items]

    def _paths(self, table: Table, key: str) -> tuple[Path, ...]:
        return tuple(
            self.home.expand(text if text.startswith("~/") else os.path.join(self.folder, text))
            for text in table.strings(key)
        )

    def _path(self, table: Table) -> Path:
        """Of several, the first that exists, or else the last."""
        paths = self._paths(table, "moved_path" if self.moved and "moved_path" in table.values else "path")
        if not paths:
            raise table.error("path", "is missing")
        return next((path for path in paths[:-1] if self.files.kind(path)), paths[-1])

    def _config_path(self, table: Table) -> Path:
        path = self._path(table)
        if path.suffix not in _CONFIG_ENDINGS or not table.strings("key"):
            raise table.error("path", "must be a JSON, TOML or YAML file, and go with a `key`")
        return path

    def _dispatcher(self, table: Table) -> Dispatcher | None:
        if not table.values:
            return None
        return Dispatcher(
            self._path(table),
            table.get("header", ""),
            table.get("most_characters", 0),
            table.get("rewrite_prose", []),
            table.get("rewrite", []),
            table.strings("rejects"),
            self._paths(table, "shadowed_by"),
            self._paths(table, "also_loads"),
            table.get("follows_imports", False),
        )

    def _skills(self, table: Table) -> Skills:
        return Skills(
            self._path(table) if "path" in table.values else None,
            table.get("reads_shared", False) and not (self.moved and table.get("shared_moves", False)),
            table.get("reads_nested", False),
            self._paths(table, "also_reads"),
            table.strings("drops"),
            table.get("most_characters", 0),
            table.get("budget", 0),
        )

    def _mcp(self, table: Table) -> Mcp | None:
        if not table.values:
            return None
        shapes = {key: [shape.values for shape in self._list_of_tables(table, key)] for key in TRANSPORTS}
        if not any(shapes.values()):
            shapes["stdio"] = [{"command": "{command}", "args": "{args}", "env": "{env}"}]
            shapes["http"] = [{"url": "{url}", "headers": "{headers}"}]
        table = table._replace(values={"key": "mcpServers"} | table.values)
        withholds = table.strings("withholds") if "withholds" in table.values else None
        return Mcp(
            self._config_path(table),
            table.strings("key"),
            shapes,
            table.get("reference", ""),
            withholds,
            table.strings("required"),
            table.get("names", ".+"),
        )

    def _layout(self, table: Table) -> Layout | None:
        if not table.values:
            return None
        path = self._path(table)
        return Layout(
            path if "{name}" in str(path) else path / "{name}.md",
            table.strings("fields", ("name", "description")),
            table.get("constants", {}),
            table.get("body", "prompt"),
            table.get("arguments", "$ARGUMENTS"),
        )

    def _settings(self, table: Table) -> Iterator[Setting]:
        if table.get("for", "") not in PURPOSES:
            raise table.error("for", f"must be one of {', '.join(PURPOSES)}")
        given = [key for key in ("text", "value", "add") if key in table.values]
        if len(given) != 1:
            raise table.error("value", "or `add` or `text` must be given, and only one of them")
        path = self._path(table) if given == ["text"] else self._config_path(table)
        value = table.get("text", "") if given == ["text"] else table.values[given[0]]
        purpose, key = table.get("for", ""), table.strings("key")
        value = _replaced(value, "{brief}", f"~/{LAUNCHER} brief --agent {self.name}")
        setting = Setting(purpose, path, key, value, given == ["add"], table.get("why", ""))
        yield setting
        if purpose == "grant" and key and self.files.kind(self.home.harness, follow=False) == "link":
            # A tool also checks the place that the link leads to.
            real, top = self.files.real(self.home.harness), self.files.real(self.home.path)
            place = f"~/{real.relative_to(top)}" if top in real.parents else f"{table.get('root', '')}{real}"
            there = _replaced([list(key), value], f"~/{HARNESS}", place)
            if there != [list(key), value]:
                yield setting._replace(key=tuple(there[0]), value=there[1])


def _replaced(value: Any, old: str, new: str) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(item, old, new) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, old, new) for item in value]
    return value.replace(old, new) if isinstance(value, str) else value


def check_users_file(table: Table) -> None:
    """Not for ours: compiling their patterns would slow every start."""
    for key in table.values:
        if key not in _KEYS:
            raise table.error(key, f"is not one of {', '.join(_KEYS)}")
    for part, key in _PATTERN_KEYS:
        if not isinstance(table.values.get(part), dict):
            continue
        section = table.table(part)
        try:
            pairs = (
                section.values.get(key, []) if "rewrite" in key else [(p, "") for p in section.strings(key)]
            )
            for pattern, replacement in pairs:
                re.sub(pattern, replacement, "")
        except (re.error, TypeError, ValueError) as error:
            raise section.error(key, f"has a pattern that cannot be used: {error}") from None
