"""Jinja templates: ours, and the user's overrides in ~/.agents/templates."""

from functools import cache
from pathlib import Path
from typing import Any

from agentharness.changes.files import Files
from agentharness.errors import HarnessError
from agentharness.home import SKELETON, Home

_OURS = "builtin/"


def template_folders(home: Home) -> tuple[Path, ...]:
    """The first that has a name wins."""
    return home.local / "templates", home.harness / "templates", SKELETON / "templates"


def fill_template(home: Home, files: Files, name: str, /, **values: Any) -> str:
    """An override can build on the template that it replaces: `{% extends "builtin/NAME" %}`."""
    from jinja2 import FunctionLoader, StrictUndefined, TemplateNotFound
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    from agentharness.harness.inline import refuse_conflict

    loaded = []

    def load(wanted: str) -> tuple[str, str, None] | None:
        folders = template_folders(home)[-1 if wanted.startswith(_OURS) else 0 :]
        for folder in [] if ".." in wanted.split("/") else folders:
            path = f"{folder}/{wanted.removeprefix(_OURS)}"
            if (source := files.text(path)) is not None:
                refuse_conflict(source, home.show(path))
                loaded.append(path)
                return source, path, None
        return None

    environment = ImmutableSandboxedEnvironment(
        loader=FunctionLoader(load),
        bytecode_cache=_compiled_once(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    try:
        return environment.get_template(name).render(values)
    except HarnessError:
        raise
    except Exception as error:  # a template can raise anything: a division by zero, endless recursion
        from traceback import extract_tb

        frames = [frame for frame in extract_tb(error.__traceback__) if frame.filename in loaded]
        where = f"{home.show(frames[-1].filename)}:{frames[-1].lineno}" if frames else name
        cause = f"there is no template {error}" if isinstance(error, TemplateNotFound) else str(error)
        hint = "correct the template, or delete it to go back to the built-in one"
        raise HarnessError(f"{where}: template error: {cause}", hint) from None


@cache
def _compiled_once() -> Any:
    """Compiling costs more than filling, and one render fills a template once for each tool."""
    from jinja2 import MemcachedBytecodeCache

    class Memory(dict[str, bytes]):
        set = dict.__setitem__

    return MemcachedBytecodeCache(Memory())  # type: ignore[arg-type]
