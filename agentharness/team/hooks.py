"""The git hooks of a team's repo. They stay in `.git`, so nothing that a teammate pushes runs by itself."""

import shlex
import sys
from pathlib import Path

from agentharness.changes.files import Files
from agentharness.changes.plan import Plan
from agentharness.git import Git
from agentharness.home import LAUNCHER, Home

_HEAD = """#!/bin/sh
# Written by `agentharness team`.
"""
_PROGRAM = """agentharness() {{
    if [ -x "$HOME/{launcher}" ]; then "$HOME/{launcher}" "$@"; else {python} -P -m agentharness "$@"; fi
}}
"""
_HOOKS = {
    "pre-commit": "agentharness team check\n",
    "pre-push": """tips=$(cut -d ' ' -f 2 | grep -v '^0*$') || exit 0
# shellcheck disable=SC2046,SC2086
agentharness team check $(git for-each-ref --format='--since=%(objectname)' "refs/remotes/$1") $tips
""",
}


def plan_hooks(home: Home, files: Files, root: Path) -> Plan:
    program = _PROGRAM.format(launcher=LAUNCHER, python=shlex.quote(sys.executable))
    plan, advice = Plan(), "have it run `agentharness team check`"
    if files.kind(root / ".git") == "file":
        return Plan(notes=[f"{home.show(root)} shares its hooks with another checkout: {advice}."])
    for name, body in _HOOKS.items():
        path = root / ".git/hooks" / name
        if (files.text(path) or _HEAD).startswith(_HEAD):
            plan += Plan([files.write(path, _HEAD + program + body, executable=True)])
        else:
            plan.notes.append(f"{home.show(path)} is your own and was left alone: {advice}.")
    # The last value is our own: `Git` turns hooks off.
    values = Git(home, cwd=root if root.is_dir() else None).text("config", "--get-all", "core.hooksPath")
    for elsewhere in values.splitlines()[-2:-1]:
        plan.notes.append(f"Git takes its hooks from {elsewhere} (core.hooksPath): {advice}.")
    return plan
