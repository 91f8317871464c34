import pytest

from agentharness.changes.files import Files
from agentharness.guard.patterns import read_table
from agentharness.guard.public import PublicGuard
from agentharness.guard.scanner import RULE_FILES, Guard
from agentharness.home import Home
from tests.guard.examples import made_up

RULES = {rule: entry for name in (*RULE_FILES, "public") for rule, entry in read_table(name).items()}


@pytest.fixture
def guard(machine, rule):
    home = Home(machine.env)
    return PublicGuard(home, Files(), {}, []) if rule in read_table("public") else Guard.load(home, Files())


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_finds_and_passes_its_examples(guard, rule):
    def rules_that_fire(example, seed):
        return [finding.rule for finding in guard.scan("note.md", made_up(example, seed).encode())]

    assert RULES[rule]["finds"] and RULES[rule]["passes"]
    for seed in range(3):
        assert [text for text in RULES[rule]["finds"] if rule not in rules_that_fire(text, seed)] == []
        assert [text for text in RULES[rule]["passes"] if rules_that_fire(text, seed)] == []
