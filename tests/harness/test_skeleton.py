import re
import shlex

import click
import pytest

from agentharness.cli.main import main
from agentharness.home import SKELETON
from tests.machine import Machine


def test_a_fresh_harness_passes_its_own_check_and_shows_no_placeholder(laptop):
    laptop.run("check")

    for text in (laptop.read(".claude/CLAUDE.md"), laptop.read(".codex/AGENTS.md")):
        assert len(text) < 3000
        assert "make a backup" in text
        assert "What you do" not in text and "Initiative" not in text
    assert "Nothing is waiting" in laptop.run("brief", "--agent", "claude").stdout


@pytest.mark.parametrize(
    "path",
    ["README.md", "agents/skills/harness/SKILL.md", "agents/workflows/relay.md", "agents/tools/mcp.toml"],
)
def test_every_command_that_the_skeleton_teaches_exists(path):
    text = (SKELETON / path).read_text().replace("\\\n", " ")
    lines = re.findall(r"(?m)(?:`|^ *)agentharness ([^`\n]+)", text)
    assert lines
    for line in lines:
        command, words = main, shlex.split(line)
        while isinstance(command, click.Group) and words:
            command = command.get_command(click.Context(main), words.pop(0))
            assert command, line
        flags = {flag for option in command.params for flag in option.opts}
        assert {word for word in words if word.startswith("-")} <= flags, line


def test_the_readme_restores_with_plain_git_and_overwrites_nothing(laptop, tmp_path):
    laptop.write(".agents/memory/lesson.md", "From the laptop.\n")
    laptop.run("commit")
    bare = Machine(tmp_path / "bare")
    bare.write(".agents/USER.md", "Mine, and newer.\n")
    script = re.search(r"```sh\n(git clone.*?)```", laptop.read("README.md"), re.DOTALL)[1]

    result = bare.execute("sh", "-c", script.replace("URL", f"{laptop.home}/.agent-harness.git"), check=False)

    assert bare.read(".agents/memory/lesson.md") == "From the laptop.\n"
    assert bare.read(".agents/USER.md") == "Mine, and newer.\n"
    assert "> Mine, and newer." in result.stdout
