import random

import pytest
from markdown_it import MarkdownIt

from agentharness.notes.markdown import Document
from tests.machine import CHECKOUT

PARSER = MarkdownIt("commonmark", {"html": False}).disable(["inline", "text_join", "reference"])


def assert_same_as_markdown_it(text):
    document = Document(text)
    tokens = PARSER.parse("\n" * document.front_lines + document.front.body)
    headings = [
        (int(token.tag[1]), " ".join(tokens[number + 1].content.split()), token.map[0] + 1, token.map[1])
        for number, token in enumerate(tokens)
        if token.type == "heading_open"
    ]
    code = [n + 1 for token in tokens if token.type in ("fence", "code_block") for n in range(*token.map)]

    def filled(numbers):
        return [number for number in numbers if document.lines[number - 1].strip(" \t>")]

    assert document._blocks.headings == headings, text
    assert filled(document._blocks.code_lines) == filled(code), text


def test_random_documents_have_the_headings_and_code_that_markdown_it_finds():
    chance = random.Random(1)
    prefixes = ["", "", "", "> ", "- ", "1. ", "2. ", "  ", "> - ", "- > "]
    # Indented code comes after a blank line: markdown-it ends a lazy paragraph sooner than CommonMark says.
    texts = ["", "a", "# h", "## h #", "#h", "```", "````", "~~~", "``` `", "---", "===", "\n    a", "\n\ta"]
    for _ in range(1500):
        lines = (chance.choice(prefixes) + chance.choice(texts) for _ in range(chance.randrange(1, 8)))
        assert_same_as_markdown_it("x\n\n" + "\n".join(lines) + "\n")


def test_so_do_the_project_s_own_pages():
    for path in [*CHECKOUT.glob("docs/*.md"), *CHECKOUT.glob("skeleton/**/*.md")]:
        assert_same_as_markdown_it(path.read_text())


@pytest.mark.parametrize(
    ("anchor", "lines"),
    [("A", (1, 9)), ("b", (3, 4)), ("C#B", (11, 12)), ("^one", (4, 4)), ("^list", (6, 9)), ("B#A", None)],
)
def test_a_section_runs_to_the_next_heading_of_its_level(anchor, lines):
    text = "# A\n\n## B\ntext ^one\n## D\n- x\n- y\n\n^list\n# C\n## B\nend\n"

    assert Document(text).section(anchor) == lines
