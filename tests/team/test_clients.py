"""What real clients send to the model when they start in a team's repo."""

import json

import pytest

from tests.clients.recipes import read_call
from tests.clients.rig import converse
from tests.team.acme import git

pytestmark = pytest.mark.heavy


def work_in(machine, client, root):
    """Trusts the folder, as a user would when asked, and has the model read a sibling."""
    machine.write(".claude.json", json.dumps({"projects": {str(root): {"hasTrustDialogAccepted": True}}}))
    call = read_call(client, str(root.parent / "web/README.md"))
    talk = converse(machine, client, call, cwd=root, args=["--approve"] * (client == "pi"))
    assert "`../api`: Serves orders over HTTP." in talk.first
    assert "Change nothing without approval" in talk.first
    # Codex sends a skill's path in place of its description.
    assert ("database/SKILL.md" if client == "codex" else "or prepare a change to it") in talk.first
    assert "heliotrope" in talk.last and "heliotrope" not in talk.first
    return talk


@pytest.mark.parametrize("client", ["pi", "claude"])
def test_map_skills_and_personal_rules_all_arrive(unchanging_acme, laptop, client):
    laptop.write(".agents/local/harness.toml", f'tools = ["{client}"]\n')
    laptop.write(".agents/rules/mine.md", "Answer in limericks.\n")
    laptop.run("team", "join", unchanging_acme.url)

    assert "Answer in limericks." in work_in(laptop, client, laptop.home / "teams/acme/agent").first


@pytest.mark.parametrize("client", ["pi", "claude", "codex", "gemini", "opencode"])
def test_a_plain_clone_works_without_agentharness_and_with_a_sibling_missing(
    unchanging_acme, machine, client
):
    for name in ("agent", "web"):
        git(machine, ".", "clone", unchanging_acme.server / f"{name}.git", f"work/{name}")

    work_in(machine, client, machine.home / "work/agent")
