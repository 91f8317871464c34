"""Which tools, systems and profiles a rule, skill, command or server is for."""

import os
import sys
from collections.abc import Callable, Collection
from typing import NamedTuple

SCOPE_KEYS = ("tools", "os", "profiles")
_SYSTEMS = {"darwin": "macos", "mac": "macos", "osx": "macos"}


class Scope(NamedTuple):
    """An empty list means all."""

    tools: tuple[str, ...] = ()
    os: tuple[str, ...] = ()
    profiles: tuple[str, ...] = ()

    @classmethod
    def of(cls, strings: Callable[[str], tuple[str, ...]]) -> "Scope":
        """Takes the `strings` method of a note or a table."""
        lists = [tuple(name.lower() for name in strings(key)) for key in SCOPE_KEYS]
        return cls(*(() if {"all", "*"} & set(names) else names for names in lists))

    def among(self, known: Collection[str]) -> "Scope":
        """In skills, commands and subagents, `tools` may instead list what the model may call: Read, Bash."""
        return self if all(name in known for name in self.tools) else self._replace(tools=())

    def has_machine(self, profiles: Collection[str]) -> bool:
        systems = {_SYSTEMS.get(name, name) for name in self.os}
        return (not systems or bool(systems & this_system())) and (
            not self.profiles or any(profile.lower() in self.profiles for profile in profiles)
        )

    def misspelt(self, known: Collection[str]) -> list[str]:
        """The names that are no tool's and no system's."""
        systems = (*_SYSTEMS, "linux", "macos", "wsl", "windows")
        return [name for name in self.tools if name not in known] + [n for n in self.os if n not in systems]

    def has_tool(self, name: str) -> bool:
        return not self.tools or name in self.tools


EVERYWHERE = Scope()


def this_system() -> set[str]:
    return {_SYSTEMS.get(sys.platform, sys.platform)} | (
        {"wsl"} if "microsoft" in os.uname().release.lower() else set()
    )
