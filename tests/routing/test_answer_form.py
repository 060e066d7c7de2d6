"""The decision reply is for choosing a procedure."""

import pytest


@pytest.mark.parametrize(
    ("words", "is_decision"),
    [
        ("hey what's the best DaVinci workflow for syncing audio", True),
        ("What is the best way to migrate a Postgres database with no downtime?", True),
        ("What's the best way to tell my daughter that our dog died?", False),
        ("what's the best way to cook rice", False),
    ],
)
async def test_only_a_choice_of_procedure_asks_for_a_decision(proxy, upstream, words, is_decision):
    await proxy.chat().say(words)
    assert ("hermes_response" in upstream.last.text) == is_decision


async def test_a_users_own_rule_is_not_second_guessed(proxy, upstream):
    proxy.configure(escalation={"rules": [{"name": "food", "match": "rice", "reply": "decision"}]})
    await proxy.chat().say("what's the best way to cook rice")
    assert "hermes_response" in upstream.last.text
