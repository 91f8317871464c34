import os
import shlex
import subprocess
from pathlib import Path

import click

from agentharness.changes.files import Files
from agentharness.cli import prompts
from agentharness.cli.app import App, writes
from agentharness.errors import HarnessError, RefusedError, UsageError
from agentharness.operations.history import repo_path
from agentharness.operations.resolve import Sides, held_conflicts, held_for_trust, plan_resolve, plan_trust


@click.command()
@click.argument("path", required=False)
@click.option("--mine", is_flag=True, help="Where the two differ, keep this machine's lines.")
@click.option("--theirs", is_flag=True, help="Where the two differ, take the remote's lines.")
@click.option("--edit", is_flag=True, help="Open both sides in $VISUAL or $EDITOR.")
@writes
@click.pass_obj
def resolve(app: App, /, path: str | None, **flags: bool) -> None:
    """Settle a conflict.

    Without a flag, shows both sides. PATH may be a folder. Settling the last conflict finishes the merge.
    """
    ways = [way for way, given in flags.items() if given]
    if len(ways) > 1 or (ways and not path):
        raise UsageError(
            "give a PATH and one of --mine, --theirs and --edit", "`agentharness resolve` lists the conflicts"
        )
    conflicts = held_conflicts(app.home, Files())
    wanted = repo_path(app.home, path) if path else ""
    chosen = [sides for name, sides in conflicts.items() if not wanted or f"{name}/".startswith(f"{wanted}/")]
    if not chosen and (path or conflicts):
        raise RefusedError(f"~/{wanted} has no conflict", "`agentharness status` names those that do")
    if ways:
        _settle(app, chosen, ways[0])
        return
    for sides in chosen:
        app.say(*sides.shown, "")
        if (way := prompts.choose(app, "Keep which?", [*flags, "later"], "later")) != "later":
            _settle(app, [sides], way)
            del conflicts[sides.path]
    if any(sides.path in conflicts for sides in chosen):
        app.note("Settle each with `agentharness resolve PATH` and --mine, --theirs or --edit.")
        raise click.exceptions.Exit(1)
    app.say(*["No conflicts."] * (not chosen))


@click.command()
@writes
@click.pass_obj
def trust(app: App) -> None:
    """Review and accept what a pull held back.

    That is whatever would write in a new place or run by itself. Without a terminal, --yes accepts.
    """
    held = held_for_trust(app.home, Files())
    if not held:
        app.say("Nothing is waiting.")
        return
    app.say(*(line for item in held.values() for line in (*item.shown, "")))
    if not (app.yes or app.dry_run or prompts.confirm(app, "Accept these on this machine?", default=False)):
        raise RefusedError(
            "nothing was accepted", "if you made these changes, run `agentharness trust --yes`"
        )
    app.carry_out(lambda files: plan_trust(app.home, files, held))


def _settle(app: App, chosen: list[Sides], way: str) -> None:
    if way != "edit":
        app.carry_out(lambda files: plan_resolve(app.home, files, chosen, way))
        return
    sides, *others = chosen
    if others or sides.marked is None:
        raise UsageError("--edit works on one text file", "name one, or use --mine or --theirs")
    # Outside the harness, where no agent reads the markers. A refused edit waits here for the next try.
    draft = (
        app.home.state / "drafts" / "-".join(part[:8] for part in sides.fingerprints) / Path(sides.path).name
    )
    if not draft.exists():
        draft.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.write_bytes(sides.marked)
    try:
        _open_editor(app, draft)
        app.carry_out(lambda files: plan_resolve(app.home, files, chosen, draft.read_bytes()))
    except HarnessError as error:
        error.details.append(f"Your edit is kept at {app.home.show(draft)}")
        raise
    if not app.dry_run:
        os.unlink(draft)


def _open_editor(app: App, draft: Path) -> None:
    editor = (
        app.home.env.get("VISUAL") or app.home.env.get("EDITOR") or ("vi" if app.home.interactive else "")
    )
    if (
        not editor
        or subprocess.run(f"{editor} {shlex.quote(str(draft))}", shell=True, env=app.home.env).returncode
    ):
        raise RefusedError(
            "the editor did not run, or ended with an error", "set $EDITOR, or use --mine or --theirs"
        )
