"""Agents' names. They are free text: usually a tool's name, or that with a suffix, such as claude-2."""

from agentharness.errors import UsageError
from agentharness.harness.kinds import slug

ANYONE = "any"


def agent_name(text: str) -> str:
    if not (name := slug(text)):
        raise UsageError(
            f"{text!r} is not a name for an agent", "use its tool's name, such as claude or codex"
        )
    return name


def is_addressed(to: str, agent: str) -> bool:
    """What is sent to claude reaches claude-2, and what is sent to claude-code reaches claude."""
    return to in (ANYONE, "anyone", "all") or f"{to}-".startswith(f"{agent}-") or agent.startswith(f"{to}-")
