"""A recorded conversation as the steps that a client takes, one for each request."""

import json
from dataclasses import dataclass, field, replace

from tests.support.providers import Says

SECONDS_BETWEEN_TURNS = 30


@dataclass(frozen=True)
class Step:
    texts: list  # the person's new messages
    says: Says
    results: list = ()  # of the calls in the reply before
    pause: float = SECONDS_BETWEEN_TURNS  # since the request before
    reaches: int = 0  # the index in the recording of the reply's last message
    evidence: list | None = None  # texts that the model needs for its reply


@dataclass(frozen=True)
class Conversation:
    owner: str
    steps: list
    system: str | None = None
    functions: list = field(default_factory=list)
    billed: bool = True  # false for one that only fills the memory


def recorded(row, owner):
    """A last message that was never answered is left out."""
    messages, times = row["messages"], row.get("times")
    system = "\n\n".join(each["content"] for each in messages if each["role"] == "system")
    steps, texts, results, calls, sent_at = [], [], {}, [], None
    for index, message in enumerate(messages):
        text = message.get("content") or ""
        if message["role"] == "tool":
            results[message["tool_call_id"]] = text
        elif message["role"] == "user":
            texts.append(text)
        elif message["role"] == "system":
            continue
        elif not any(each["role"] == "user" for each in messages[:index]):
            texts.append(text)  # no model speaks unasked, so the person quotes it
        elif not (texts or results):  # nor twice in a row
            says = replace(steps[-1].says, text=f"{steps[-1].says.text}\n\n{text}")
            steps[-1] = replace(steps[-1], says=says, reaches=index)
        else:
            given, calls = [results[call["id"]] for call in calls], message.get("tool_calls") or []
            step = Step(texts, Says(text, list(map(_call, calls))), given, reaches=index)
            if times:
                step = replace(step, pause=max(0, times[index - 1] - (sent_at or times[0])))
                sent_at = times[index - 1]
            steps.append(step)
            texts, results = [], {}
    return Conversation(owner, steps, system or None, _functions(row, steps))


def _call(call):
    return call["function"]["name"], json.loads(call["function"]["arguments"])


def _functions(row, steps):
    """A recording without schemas gets bare ones for the tools that it calls."""
    if row.get("tools"):
        return [tool["function"] for tool in row["tools"]]
    names = dict.fromkeys(name for step in steps for name, _ in step.says.calls)
    schema = {"type": "object", "properties": {}}
    return [{"name": name, "description": f"Runs {name}.", "parameters": schema} for name in names]
