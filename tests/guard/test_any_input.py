import random
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentharness.changes.files import Files
from agentharness.guard.scanner import Guard
from agentharness.home import Home
from agentharness.text import decode, encode_like
from tests.guard.examples import TOKEN, made_up

FRAGMENTS = [
    *("password", "token", "пароль", "密码", "key", "://", "-p", "Cookie: ", "kind: Secret\ndata:\n"),
    *("\\n", "\\ud800", "%41", "&#x0;", "Y2hhbmdlbWU=", "Zk8#pQ2xLm", *"\n\r\t \"'`|,:=@/\\\0"),
]


@pytest.fixture(scope="module")
def guard(tmp_path_factory):
    return Guard.load(Home({"HOME": str(tmp_path_factory.mktemp("home"))}), Files())


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    st.lists(st.sampled_from(FRAGMENTS).map(str.encode) | st.binary(max_size=4), max_size=30).map(b"".join)
)
def test_no_bytes_around_a_token_hide_it(guard, noise):
    findings = guard.scan("note.md", noise + f" {TOKEN} ".encode() + noise)

    assert TOKEN in [finding.value for finding in findings]


@pytest.mark.parametrize("filler", [" ", "a ", "password ", "token= ", "| key ", "密码 "])
def test_a_token_is_found_anywhere_in_repeated_text(guard, filler):
    rng = random.Random(filler)
    for boundary in (16_384, 32_768, 34_816):
        before = (filler.encode() * 40_000)[: boundary + rng.randrange(-60, 2)].decode(errors="ignore")
        text = f"{before} {TOKEN} {filler * rng.choice([0, 500])}"

        assert [finding.value for finding in guard.scan("note.md", text.encode())] == [TOKEN]


@pytest.mark.parametrize("data", [b"\xfe\xff\0N\0", b"\0\0\xfe\xff\xfb\xff\0\0", b"\xfa\xbf"], ids=range(3))
def test_bytes_that_fuzzing_once_lost_come_back_from_an_edit(data):
    assert encode_like(decode(data), data) == data


def test_the_bytes_of_a_picture_are_no_sentence(guard):
    assert guard.scan("a.png", bytes(range(32)) + b"\xff the pw is Zk8#pQ2xLm \xff") == []
    assert guard.scan("a.md", b"A note with a stray \0 in it; the pw is Zk8#pQ2xLm")


@pytest.mark.parametrize("table", ["host, password\nnas, Zk8pQ2xLm", "host;password\n\nnas;Zk8pQ2xLm"])
def test_a_table_as_people_type_it(guard, table):
    assert [finding.rule for finding in guard.scan("a.csv", table.encode())] == ["credential-column"]


@pytest.mark.parametrize(
    "line",
    [
        "curl -u {}:{} https://s3.lan",
        "aws login: {} / {}",
        "S3_CREDENTIALS={}:{}",
        "The password for `{}` is {}",
    ],
)
def test_a_secret_does_not_hide_its_neighbour(guard, line):
    pair = [made_up("AKIA«upper 16»", 1), made_up("«b62 40»", 1)]

    assert [finding.value for finding in guard.scan("a.md", line.format(*pair).encode())] == pair


def test_a_login_is_read_across_the_edge_of_a_window(guard):
    filler = "".join(f"{number} " for number in range(4000))[: 16_384 - 16]

    assert guard.scan("a.md", f"{filler}\nGrafana login: anna / Zk8pQ2xLm\n".encode())


@pytest.mark.parametrize(
    "lines", ["a,password,b{}\n\n", "key|" * 140 + "\n{}|" + "a|" * 140 + "\n"], ids=[0, 1]
)
def test_a_cell_is_judged_once(guard, lines):
    table = "".join(lines.format(number) for number in range(20))

    with mock.patch("agentharness.guard.columns.fits_name", return_value=False) as judge:
        guard.scan("a.csv", table.encode())

    assert 0 < judge.call_count <= table.count(",") + table.count("|")
