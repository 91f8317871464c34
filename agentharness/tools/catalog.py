"""The tools that we know: our files, and the user's in ~/.agents/tools over them."""

import re
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from agentharness.changes.files import Files
from agentharness.config import Config, Table
from agentharness.errors import HarnessError
from agentharness.home import Home
from agentharness.tools.tool import Tool, ToolReader, check_users_file

BUILTIN = Path(__file__).with_name("builtin")


def tool_names(home: Home, files: Files) -> list[str]:
    return sorted(_tool_files(home, files))


def load_tools(home: Home, files: Files, names: Iterable[str] | None = None) -> dict[str, Tool]:
    """Those named, or else all whose file is sound: tools/ may hold TOML that is no tool file."""
    known = _tool_files(home, files)
    # Read out here, as its faults are no tool's own.
    folders = Table.load(home, files, home.local_config).table("folders")
    tools = {}
    for name in sorted(known) if names is None else names:
        if name not in known:
            raise unknown_tool(name, known)
        with suppress(HarnessError) if names is None else nullcontext():
            tools[name] = _read_tool(home, files, name, folders.get(name, ""))
    return tools


def usable_tools(home: Home, files: Files) -> list[Tool]:
    """The tools in use, less those whose file is missing or broken, which render reports."""
    tools: list[Tool] = []
    for name in Config.load(home, files).tools:
        with suppress(HarnessError):
            tools += load_tools(home, files, [name]).values()
    return tools


def found_tools(home: Home, files: Files) -> list[str]:
    """The tools whose folder or command is on this machine."""
    from shutil import which

    return [
        tool.name
        for tool in load_tools(home, files).values()
        if files.kind(tool.folder) == "folder"
        or (tool.command and which(tool.command, path=home.env.get("PATH", "")))
    ]


def dispatcher_paths(home: Home, files: Files) -> dict[str, Path]:
    return {name: tool.dispatcher.path for name, tool in load_tools(home, files).items() if tool.dispatcher}


def unknown_tool(name: str, known: Iterable[str]) -> HarnessError:
    from difflib import get_close_matches

    names = sorted(known)
    guess = "".join(f" (did you mean {close}?)" for close in get_close_matches(name, names, 1))
    hint = f"use one of {', '.join(names)}; or describe it in ~/.agents/tools/NAME.toml"
    return HarnessError(f"unknown tool `{name}`{guess}", hint)


# A view of the files never changes, and `status` asks it for the same tools several times.
@lru_cache(maxsize=24)
def _read_tool(home: Home, files: Files, name: str, remembered: str) -> Tool:
    return ToolReader(home, files, name, _merged(home, files, name), remembered).read()


@lru_cache(maxsize=1)
def _tool_files(home: Home, files: Files) -> dict[str, list[Path]]:
    known: dict[str, list[Path]] = {}
    for folder in (BUILTIN, home.harness / "tools", home.local / "tools"):
        for entry in files.entries(folder):
            # The name goes into a hook's shell command.
            if entry != "mcp.toml" and re.fullmatch(r"\w[\w.-]*\.toml", entry):
                known.setdefault(entry.removesuffix(".toml").lower(), []).append(folder / entry)
    return known


def _merged(home: Home, files: Files, name: str) -> Table:
    """A later file changes only the keys that it names. `like` starts from one of ours."""
    values: dict[str, Any] = {}
    for path in _tool_files(home, files)[name]:
        table = Table.load(home, files, path)
        if path.parent != BUILTIN:
            check_users_file(table)
        if like := table.get("like", ""):
            if not files.kind(BUILTIN / f"{like}.toml"):
                raise table.error("like", "must name a built-in tool; `agentharness tool list` shows them")
            values = Table.load(home, files, BUILTIN / f"{like}.toml").values
            values = {key: values[key] for key in values if key not in ("title", "verified", "moved_by")}
            if "moved_path" in (mcp := values.get("mcp", {})):
                mcp["path"] = mcp.pop("moved_path")
        for key, value in table.values.items():
            earlier = values.get(key)
            values[key] = earlier | value if isinstance(earlier, dict) and isinstance(value, dict) else value
    return table._replace(values=values)
