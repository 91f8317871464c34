"""`chat init`, and each reason for which the bot does not start."""

import shutil
import sys
import tomllib

import pytest

from tests.chat.bot_api import TOKEN
from tests.chat.rig import PI_PATH
from tests.machine import PATH
from tests.team.acme import Acme, git
from tests.terminal import Terminal

# Port 1 of loopback: should a refusal fail, the bot still reaches nobody.
SETTINGS = """
[telegram]
url = "http://127.0.0.1:1"
chats = [1]
[model]
provider = "openai-compatible"
name = "mock"
url = "http://127.0.0.1:1"
"""


@pytest.fixture(scope="module")
def acme(tmp_path_factory):
    return Acme(tmp_path_factory.mktemp("acme"))


def try_to_start(machine, settings, **env):
    machine.write("bot/chat.toml", settings)
    env = {"TELEGRAM_BOT_TOKEN": TOKEN, "ONE": "the-same-value", "OTHER": "the-same-value", **env}
    return machine.run("chat", "--root", "bot", "--check", env=env, check=False)


def test_init_pins_the_team_as_a_submodule(acme, machine):
    options = ["--team", acme.url, "--chat", "-1005", "--approver", "7", "--model", "openai/some/model"]
    machine.run("chat", "init", *options, "--dry-run")
    assert machine.run("chat", "--root", "other", "init", *options, check=False).status == 2
    assert machine.snapshot() == {}

    machine.run("chat", "init", *options)

    assert f"160000 commit {acme.head()}\tagent" in git(machine, "bot", "ls-tree", "HEAD").stdout
    assert f"url = {acme.url}" in machine.read("bot/.gitmodules")
    assert git(machine, "bot", "status", "--porcelain").stdout == ""
    settings = tomllib.loads(machine.read("bot/chat.toml"))
    assert settings["telegram"] == {"token": "${TELEGRAM_BOT_TOKEN}", "chats": [-1005], "approvers": [7]}
    assert settings["model"] == {"provider": "openai", "name": "some/model", "key": "${OPENAI_API_KEY}"}
    assert "WorkingDirectory=%h/bot\n" in machine.read("bot/agentharness-chat-acme.service")
    machine.run("scan", "bot")
    assert "not empty" in machine.run("chat", "init", *options, check=False).stderr


def test_init_refuses_a_wrong_team_or_model_before_it_asks_for_ids(acme, machine):
    with Terminal(machine, "chat", "init", "--team", "nowhere") as terminal:
        assert "could not clone" in terminal.wait_for("[exit 3]")
    with Terminal(machine, "chat", "init", "--team", acme.url) as terminal:
        terminal.answer("The model", "C-u", "gpt", "Enter")
        assert "'gpt' is not a provider" in terminal.wait_for("[exit 2]")


def test_a_fresh_deployment_lists_no_chat_and_does_not_start(acme, machine):
    machine.run("chat", "init", "--team", acme.url)

    result = machine.run("chat", "--root", "bot", check=False)

    assert result.status == 1 and "no chat is allowed" in result.stderr


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        (SETTINGS.replace("[1]", '["@team"]'), "numeric ids"),
        (SETTINGS.replace("chats", "chat"), "`telegram.chat` is not a setting"),
        (SETTINGS.replace("chats", f'token = "{TOKEN}"\nchats'), "1 secret found"),
        (SETTINGS.replace("openai-compatible", "other"), "must be one of"),
        (SETTINGS + '[read]\nhosts = ["db"]', "a host and a port"),
        (SETTINGS + '[read.env]\nA = "${TELEGRAM_BOT_TOKEN}"', "would give the agent"),
        (SETTINGS + '[read.env]\nA = "${ONE}"\n[write.env]\nA = "${OTHER}"', "would give the agent ${OTHER}"),
        (SETTINGS + "[limits]\nanswer_seconds = 0", "between 1 second and a week"),
        (SETTINGS + "[", "not valid TOML"),
    ],
    ids=range(9),
)
def test_wrong_settings_are_named(machine, settings, complaint):
    result = try_to_start(machine, settings)

    assert result.status and complaint in result.stderr and TOKEN not in result.output


def test_without_bubblewrap_it_does_not_start(machine):
    for program in ("node", "pi"):
        machine.write(program, "").chmod(0o755)

    result = try_to_start(machine, SETTINGS, PATH=str(machine.home))

    assert result.status == 1 and "does not run without a sandbox" in result.stderr


@pytest.mark.heavy
def test_it_does_not_start_if_the_sandbox_fails_or_would_show_the_home(acme, machine):
    machine.run("chat", "init", "--team", acme.url)
    assert "would show ~" in try_to_start(machine, SETTINGS + '[sandbox]\npaths = ["~"]', PATH=PI_PATH).stderr

    machine.write("bin/bwrap", "#!/bin/sh\necho 'No permissions to create a namespace'; exit 1").chmod(0o755)
    result = try_to_start(machine, SETTINGS, PATH=f"{machine.home}/bin:{PI_PATH}")
    assert result.status == 1 and "No permissions to create a namespace" in result.stderr


@pytest.mark.heavy
def test_systemd_accepts_the_unit(acme, machine):
    machine.run("chat", "init", "100% bot", "--team", acme.url)
    unit = machine.home / "100% bot/agentharness-chat-acme.service"

    assert machine.execute(shutil.which("systemd-analyze", path=PATH), "verify", unit).output == ""


def test_other_commands_import_none_of_it(machine):
    program = """
import pkgutil, sys
import agentharness.cli
for module in pkgutil.iter_modules(agentharness.cli.__path__):
    __import__(f"agentharness.cli.{module.name}")
print([name for name in sys.modules if name.startswith(("telegram", "agentharness.chat"))])
"""
    assert machine.execute(sys.executable, "-c", program).stdout == "[]\n"
