"""The requests that the speed benchmarks send. No two are the same."""

import itertools
import json
import random

from harness import HERE, rows

AGENT_PROMPT_BYTES = 54_000  # of Hermes Agent's system prompt and tools


def encoded(messages, **fields):
    return json.dumps({"model": "m", "messages": messages} | fields).encode()


def chat_requests(data, least):
    """The rows that need the upstream. If they are too few, numbered copies follow."""
    labelled = [row for row in rows(data / "routing-dev.jsonl") if row["intent"] == "other"]
    bodies = list(dict.fromkeys(encoded(row["messages"]) for row in labelled))
    bodies = random.Random(0).sample(bodies, len(bodies))
    for number, row in zip(range(len(bodies), least), itertools.cycle(labelled)):
        *before, last = row["messages"]
        bodies.append(encoded([*before, last | {"content": f"{last['content']} ({number})"}]))
    return bodies


def agent_prompt(data):
    """Whose it is, its system message and its tools. The recording has no public source."""
    path = data / "client-requests.jsonl"
    for row in rows(path) if path.exists() else ():
        if row["client"] == "hermes":
            return "Hermes Agent's, recorded", row["body"]["messages"][0], row["body"]["tools"]
    own = rows(HERE / "sessions/coding-agent.jsonl")[0]
    system, tools = own["messages"][0], []
    for number, tool in enumerate(itertools.cycle(own["tools"])):
        if len(json.dumps([system, tools])) >= AGENT_PROMPT_BYTES:
            break
        name = f"{tool['function']['name']}_{number}"
        tools.append(tool | {"function": tool["function"] | {"name": name}})
    return "the project's own, with its tools repeated to Hermes Agent's size", system, tools


def agent_requests(data, system, tools):
    """Tool loops of five rounds, with fresh results."""
    words = " ".join(m["content"] for m in rows(data / "long-chats.jsonl")[0]["messages"]).split()
    chance = random.Random(0)
    for task in itertools.count():
        messages = [system, {"role": "user", "content": f"Tidy the notes in folder {task}."}]
        for step in range(5):
            function = {"name": "terminal", "arguments": json.dumps({"command": f"cat {step}"})}
            call = {"id": f"call_{task}_{step}", "type": "function", "function": function}
            result = " ".join(chance.sample(words, min(100, len(words))))
            messages += [
                {"role": "assistant", "content": None, "tool_calls": [call]},
                {"role": "tool", "tool_call_id": call["id"], "content": result},
            ]
            yield encoded(messages, tools=tools, stream=True)
