"""What holds of the handoff for any history and budget, in each format."""

import asyncio
import json
import time
from dataclasses import replace

import pytest
import yaml
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from senter_proxy.policy.loading import Sources
from senter_proxy.server.routes.explain import explain
from senter_proxy.turn import Inbound
from senter_proxy.wire import yaml_text
from senter_proxy.wire.formats import FORMATS
from tests.support.billing import filler
from tests.support.proxy import assistant, user
from tests.support.upstream import tool_call

SYNTAX = [
    *"\n\r\t #:-'\"|>&*!%\\\x00\x1b\x85\xa0\u2028\ufeff\ufffeé東🌱",
    "\n---\n",
    "null",
    "\n  ",
]
TEXT = st.lists(st.sampled_from(SYNTAX), max_size=8).map("".join)
# For each exchange: odd text, the number of tool calls, and sentences in the answer.
EXCHANGES = st.lists(
    st.tuples(TEXT, st.integers(0, 2), st.sampled_from([0, 3, 60])), min_size=3, max_size=7
)


def chat_loop(ids):
    calls = [tool_call(each, "ls") for each in ids]
    results = [{"role": "tool", "tool_call_id": each, "content": filler(each)} for each in ids]
    return [assistant(None, tool_calls=calls, reasoning_content="Hm."), *results]


def responses_loop(ids):
    return [
        {"type": "reasoning", "id": f"rs_{len(ids)}", "encrypted_content": "sealed"},
        *({"type": "function_call", "call_id": i, "name": "ls", "arguments": "{}"} for i in ids),
        *({"type": "function_call_output", "call_id": i, "output": filler(i)} for i in ids),
    ]


def messages_loop(ids):
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
    calls = [{"type": "tool_use", "id": each, "name": "ls", "input": {}} for each in ids]
    results = [{"type": "tool_result", "tool_use_id": i, "content": filler(i)} for i in ids]
    return [assistant([thinking, *calls]), user(results)]


def ollama_loop(ids):
    calls = [{"id": each, "function": {"name": "ls", "arguments": {}}} for each in ids]
    return [assistant("", tool_calls=calls, thinking="Hm."), *chat_loop(ids)[1:]]


LOOPS = {
    "chat": chat_loop,
    "responses": responses_loop,
    "messages": messages_loop,
    "ollama": ollama_loop,
}
# What tells `explain` the format.
MARKS = {"messages": {"system": "Hi."}, "ollama": {"keep_alive": 60}}


def without_thinking(item):
    content = item.get("content")
    if not isinstance(content, list):
        return item
    return item | {"content": [block for block in content if block["type"] != "thinking"]}


def document_in(item):
    content = item.get("content")
    return content if isinstance(content, str) and content.startswith("# A record") else None


@pytest.mark.parametrize("name", FORMATS)
async def test_a_handoff_is_exact_within_budget_and_parts_no_call_from_its_result(proxy, name):
    key, rewritten = FORMATS[name].items_key, []

    @settings(max_examples=15, phases=[Phase.generate])  # shrinking would take minutes
    @given(EXCHANGES, st.sampled_from([4000, 600, 200, 80]), st.booleans())
    def holds(exchanges, budget, in_tool_loop):
        items, questions, ids = [], [], []
        for n, (text, calls, length) in enumerate(exchanges):
            questions.append(f"Why is part{n} {text} so")
            ids += (new := [f"call_{n}_{each}" for each in range(calls)])
            items += [user(questions[-1]), *(LOOPS[name](new) if new else ())]
            items.append(assistant(f"It is fine. {filler(n, length)}"))
        if in_tool_loop and exchanges[-1][1]:
            items.pop()
        else:
            questions.append(f"Why is part{len(exchanges)} {exchanges[0][0]} so")
            items.append(user(questions[-1]))
        body = {"model": "m", key: items} | MARKS.get(name, {})
        explained = asyncio.run_coroutine_threadsafe(explained_at(budget, body), loop).result()
        sent = explained["upstream_request"][key]

        assert explained["reason"] != "local-failure"
        assert explained["upstream_request"] | {key: items} == body
        assert all(json.dumps(sent).count(f'"{each}"') in (0, 2) for each in ids)
        remaining = map(without_thinking, items)
        assert all(without_thinking(item) in remaining for item in sent if not document_in(item))
        documents = list(filter(None, map(document_in, sent)))
        handoffs = {each: yaml.safe_load(each)["notebook_handoff"] for each in documents}
        # The question is never cut, so a document that holds nothing else is not counted.
        records = (text for text, h in handoffs.items() if set(h) - {"schema_version", "question"})
        assert sum(map(proxy.services.models.tokens.count, records)) <= budget
        assert documents or sent == items
        for handoff in handoffs.values():
            assert handoff.get("question", questions[-1]) == questions[-1]
            for moment in handoff.get("recent_moments", []) + handoff.get("relevant_moments", []):
                quoted = (q for n, q in enumerate(questions) if f"part{n} " in moment["text"])
                # One that is also sent whole is given only by its opening.
                assert all(each in moment["text"] or user(each) in sent for each in quoted)
        rewritten.append(len(sent) < len(items))

    async def explained_at(budget, body):
        """Not through the policy file, which is slow to load again for each example."""
        handoff = usual.policy.handoff.model_copy(update={"when": "always", "max_tokens": budget})
        changed = replace(usual, policy=usual.policy.model_copy(update={"handoff": handoff}))
        inbound = Inbound(json.dumps(body).encode(), {"authorization": proxy.key}, time.time())
        return await explain(proxy.pipeline, inbound, changed)

    proxy.configure(upstream={"tools": False})
    usual = Sources(proxy.home).load()
    loop = asyncio.get_running_loop()
    await asyncio.to_thread(holds)
    assert any(rewritten)


@given(st.lists(TEXT, max_size=4))
def test_any_text_reads_back_from_yaml_with_either_loader(texts):
    value = {"texts": texts, "nested": [{"text": each} for each in texts]}
    written = yaml_text.dump(value)
    assert yaml.safe_load(written) == yaml.load(written, yaml.CSafeLoader) == value


@given(st.lists(TEXT, max_size=4), TEXT, st.booleans())
def test_a_document_put_together_from_parts_is_the_same_as_one_written_whole(texts, last, ends):
    fields = {"facts": texts, "moments": [{"text": each} for each in texts], "question": last}
    fields |= {} if ends else {"constraints": {"most": 5}}
    assert yaml_text.dump_under("handoff", fields) == yaml_text.dump({"handoff": fields})
