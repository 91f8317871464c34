from hypothesis import given, settings
from hypothesis import strategies as st

from agentharness.chat.outbox import split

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
