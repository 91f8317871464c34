import pytest


@pytest.fixture
def home(machine):
    """A bare harness for Claude Code and Codex: rendering needs no repo."""
    machine.write(".agents/harness.toml", 'format = 1\ntools = ["claude", "codex"]\n')
    machine.write(".agent-harness.git/agentharness/launcher", "")
    return machine
