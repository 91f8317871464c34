"""Each real client, started once in a rendered home: what does its model get?"""

import sys

import pytest

from tests.clients.recipes import RECIPES, read_call
from tests.clients.rig import HTTP_MCP, STDIO_MCP, converse

pytestmark = pytest.mark.heavy

HOOKED = {"claude", "gemini", "opencode", "pi", "qwen", "copilot"}
WITH_SUBAGENTS = {"claude", "codex", "gemini", "opencode", "qwen", "copilot", "droid"}
WITH_COMMANDS = {"claude", "gemini", "opencode", "pi", "qwen"}
# These keep MCP tools back until the model looks for them.
SEARCH_FOR_TOOLS = {
    "droid": [
        ("Execute", {"command": "sleep 3", "riskLevel": "low"}),
        ("ToolSearch", {"query": "select:plain___plain_tool,keyed___keyed_tool,remote___remote_tool"}),
    ],
    "openclaw": [("tool_search", {"query": "echo plain_tool keyed_tool remote_tool"})],
}
# Gemini takes the first for an import, and Hermes' scanner the others for an attack.
AWKWARD_RULE = (
    "RULE_MARK: prefer @scope/pkg. Check in with me first. \U0001f469\u200d\U0001f4bb {{ braces }}\n"
)


def skill(name):
    return f"---\nname: {name}\ndescription: Use for {name.upper()}_MARK\n---\nRead references/more.md.\n"


def furnish(machine, client):
    machine.write(".agents/rules/reviews.md", AWKWARD_RULE)
    machine.write(".agents/rules/shell.md", "Never cat the .env file.\n\n~~~\n@fenced/name\n~~~\n")
    machine.write(".agents/SOUL.md", "# Style\n\nSOUL_MARK\n\n## Empty\n\n<!-- PLACEHOLDER_MARK -->\n")
    machine.write(".agents/projects/shop/OVERVIEW.md", "# Shop\n\n## Dangers\n\nOVERVIEW_MARK\n")
    machine.write(f".agents/roles/{client}.md", "ROLE_MARK\n")
    machine.write(".agents/skills/shared/SKILL.md", skill("shared"))
    machine.write(".agents/skills/shared/references/more.md", "SIDE_FILE_MARK\n")
    machine.write(".agents/skills/group/nested/SKILL.md", skill("nested"))
    machine.write(".agents/local/skills/private/SKILL.md", skill("private"))
    machine.write(
        ".agents/prompts/ship.md", "---\ndescription: COMMAND_LISTED\n---\nCOMMAND_BODY for $ARGUMENTS\n"
    )
    machine.write(".agents/subagents/critic.md", "---\ndescription: SUBAGENT_MARK\n---\nFind faults.\n")
    server = [sys.executable, STDIO_MCP]
    machine.run("tool", "add", client)
    machine.run("mcp", "add", "plain", "--", *server, "plain_tool")
    machine.run(
        "mcp", "add", "keyed", "-e", "ECHO=${STORED}", "--", *server, "keyed_tool", "${SHELL_TOKEN}", "$HOME"
    )
    machine.run(
        "mcp", "add", "remote", f"{HTTP_MCP}/remote_tool", "-H", "Authorization: Bearer ${DOCS_TOKEN}"
    )
    machine.run("secret", "set", "STORED", "--file", stdin="from-store")


@pytest.mark.parametrize("client", RECIPES)
def test_the_whole_harness_reaches_the_model(laptop, client):
    furnish(laptop, client)
    project = laptop.write("src/shop/README.md", "").parent
    skills = {"claude": ".claude/skills", "hermes": ".hermes/skills"}.get(client, ".agents/skills")
    reads = [".agents/projects/shop/OVERVIEW.md", f"{skills}/shared/references/more.md"]

    heard = converse(
        laptop,
        client,
        *(read_call(client, laptop.home / path) for path in reads),
        *SEARCH_FOR_TOOLS.get(client, []),
        prompt="/ship monday" if client in WITH_COMMANDS - {"opencode"} else "on monday",
        cwd=project,
        env={"SHELL_TOKEN": "from-shell", "DOCS_TOKEN": "for-http"},
        args={"copilot": ["--add-dir", laptop.home / ".agents"], "opencode": ["--command", "ship"]}.get(
            client, []
        ),
    )

    start = heard.first
    checks = {
        "the rule, once": start.count("RULE_MARK") == 1,
        "the rule, whole": "@scope/pkg" in start and "{{ braces }}" in start and "Import failed" not in start,
        "SOUL.md": start.count("SOUL_MARK") == 1,
        "no placeholder": "PLACEHOLDER_MARK" not in start,
        **{
            f"skill {name}, once": start.count(f"{name}_MARK") == 1
            for name in ("SHARED", "NESTED", "PRIVATE")
        },
        "the command": ("COMMAND_BODY for monday" if client in WITH_COMMANDS else "COMMAND_LISTED") in start,
        "the subagent": ("SUBAGENT_MARK" in start) == (client in WITH_SUBAGENTS),
        "the brief": ("ROLE_MARK" if client in HOOKED else f"agentharness brief --agent {client}") in start,
        "a plain server": "plain_tool" in heard.last,
        "secrets for a command": "keyed_tool echo=[from-shell $HOME from-store]" in heard.last,
        "a secret for a URL": "remote_tool echo=[Bearer for-http]" in heard.last,
        "OVERVIEW.md": "OVERVIEW_MARK" in heard.last and "OVERVIEW_MARK" not in start,
        "a skill's side file": "SIDE_FILE_MARK" in heard.last,
    }
    failed = [name for name, passed in checks.items() if not passed]
    assert not failed, f"{failed}\n{heard.log}"
    assert laptop.run("render", "--check").status == 0
