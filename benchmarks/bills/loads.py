"""The workloads, each a list of conversations."""

import random
from dataclasses import replace

from harness import HERE, is_there, rows, scaled

from bills import short_notes
from bills.recordings import Step, recorded
from tests.support.providers import Says

SHORT_CHAT = 12  # messages
FEWEST_REQUESTS = 12


def all_workloads(data):
    files = [*sorted(HERE.glob("sessions/*")), data / "long-chats.jsonl"]
    files.append(data / "agent-sessions.jsonl")
    if is_there(coding := data / "coding-sessions.jsonl.gz"):
        files.append(coding)
    loads = {
        path.name.partition(".")[0]: [recorded(row, row["id"]) for row in rows(path)]
        for path in files
    }
    shared = list(_short_chats(data))
    return loads | {
        "short-chats": [replace(each, owner=str(number)) for number, each in enumerate(shared)],
        "short-chats-one-memory": shared,
        "dozen-short-notes": short_notes.conversations(),
    }


def _short_chats(data):
    """The long chats cut into short ones, all of one person, so that memory has its say too."""
    for chat in rows(data / "long-chats.jsonl"):
        for start in range(0, 10 * SHORT_CHAT, SHORT_CHAT):
            cut = recorded({"messages": chat["messages"][start : start + SHORT_CHAT]}, chat["id"])
            if cut.steps:
                yield cut


def with_questions(data):
    """After every tenth turn of a long chat, a question whose evidence has been said."""
    chance = random.Random(0)
    for chat in rows(data / "long-chats.jsonl"):
        conversation, steps, waiting = recorded(chat, chat["id"]), [], list(chat["questions"])
        for turn, step in enumerate(conversation.steps, 1):
            steps.append(step)
            ready = [each for each in waiting if max(each["evidence"], default=0) <= step.reaches]
            if turn % 10 == 0 and ready:
                waiting.remove(question := chance.choice(ready))
                says, evidence = Says(str(question["answer"])), evidence_for(question, chat)
                steps.append(Step([question["question"]], says, evidence=evidence))
        yield replace(conversation, steps=steps)


def evidence_for(question, chat):
    return [chat["messages"][index]["content"].strip() for index in question["evidence"]]


def requests_in(conversations):
    return sum(len(each.steps) for each in conversations if each.billed)


def shrunk(conversations, scale):
    """The first requests, so that every conversation but the last keeps its real length."""
    left, kept = scaled(requests_in(conversations), scale, FEWEST_REQUESTS), []
    for each in conversations:
        if left:
            kept.append(replace(each, steps=each.steps[:left]) if each.billed else each)
            left -= requests_in(kept[-1:])
    return kept
