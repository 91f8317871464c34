from hypothesis import given, settings
from hypothesis import strategies as st

from agentharness.changes.files import Files
from agentharness.chat.outbox import Outbox, split
from agentharness.chat.settings import load_settings
from agentharness.config import Table
from agentharness.guard.scanner import Guard
from agentharness.home import Home
from tests.chat.bot_api import TOKEN
from tests.guard.examples import made_up

runs = st.tuples(st.sampled_from(["a", "😀", "я ", "\n", " ", "line\n", "\n\n"]), st.integers(1, 1100))


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(runs, max_size=4))
def test_parts_fit_are_not_blank_and_lose_only_white_space(pieces):
    text = "".join(piece * times for piece, times in pieces)

    parts = split(text)

    assert all(part.strip() and len(part.encode("utf-16-le")) <= 2 * 4096 for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_a_cut_falls_between_paragraphs_and_only_past_the_limit():
    assert split("a" * 4096) == ["a" * 4096]
    assert split(f"{'a' * 3000}\n\n  b {'c' * 2000}") == ["a" * 3000, f"  b {'c' * 2000}"]


def test_a_flood_is_cut_short_and_says_so():
    *parts, last = split("a" * 50_000)

    assert len(parts) == 10 and "9,040 more characters" in last


def test_a_credential_is_hidden_in_each_form_and_its_user_name_is_not(machine):
    password = made_up("«lower 7»")
    home = Home(machine.env | {"TELEGRAM_BOT_TOKEN": TOKEN, "DB": f"postgres://postgres:{password}@db/shop"})
    values = {
        "telegram": {"chats": [1]},
        "model": {"provider": "openai", "name": "mock"},
        "write": {"env": {"DB": "${DB}"}},
    }
    secrets = load_settings(home, Table(values, "chat.toml")).secrets
    guarded = Outbox(None, Guard.load(home, Files()), secrets, print).guarded

    assert guarded(f"postgres has {password}") == "postgres has ${DB}"
    assert guarded(TOKEN.replace(":", "%3A")) == "${TELEGRAM_BOT_TOKEN}"
    # As in UTF-16 output, and as Telegram would join it.
    assert guarded("\0".join(password)) == guarded("\r".join(password)) == "${DB}"
