"""Whether a turn gets its evidence when it is the first to need any since the history was cut."""

import random

from harness import rows, scaled, share

from bills.documents import readable
from bills.loads import evidence_for
from bills.playing import START
from senter_proxy.replay.readers import Request

SMALL_TALK = 300  # messages that follow a case's own
RECENT = 20  # messages, which may still be in view


class Chat:
    def __init__(self, replayer, name, messages):
        self._replayer, self._name, self.messages = replayer, name, messages

    async def sent(self, end, words=None):
        """The text that goes upstream for the first `end` messages. `words` leave no trace."""
        asked = self.messages[:end] + [{"role": "user", "content": words}] * bool(words)
        body, reply = {"model": "default", "messages": asked}, None if words else self.messages[end]
        request = Request("", self._name, START + 15 * len(asked), body, reply)
        step = await self._replayer.step(request, dry=bool(words))
        texts = [each["content"] for each in (step.rewritten or body)["messages"]]
        return step.answer or readable(texts), len(texts) < len(asked)

    async def ends_after_a_cut(self):
        """Plays it, and stops after each reply to a request whose history was cut."""
        for end, message in enumerate(self.messages):
            is_reply = message["role"] == "assistant" and self.messages[end - 1]["role"] == "user"
            if end and is_reply and (await self.sent(end))[1]:
                yield end + 1


async def questions(replayer, data, scale):
    """Each at the first cut after a place that is drawn between its evidence and the end."""
    chats, chance, held = rows(data / "long-chats.jsonl"), random.Random(0), []
    for row in chats[: scaled(len(chats), scale)]:
        chat, size = Chat(replayer, row["id"], row["messages"]), len(row["messages"])
        due = [
            (chance.randint(min(size, max(each["evidence"], default=0) + RECENT), size), each)
            for each in row["questions"]
        ]
        async for end in chat.ends_after_a_cut():
            for _, question in (each for each in due if each[0] <= end):
                sent, _ = await chat.sent(end, question["question"])
                held.append(all(text in sent for text in evidence_for(question, row)))
            due = [each for each in due if each[0] > end]
    print(f"first question after a cut: all evidence sent {share(sum(held), len(held))}")


async def leaning(replayer, data, path, scale, misses):
    """Each chat goes on as small talk, and its turns are tried at the first cut."""
    cases, held, talks = rows(path), [], rows(data / "long-chats.jsonl")
    for number, row in enumerate(cases[: scaled(len(cases), scale)]):
        talk = _alternating(talks[number % len(talks)]["messages"][:SMALL_TALK])
        chat, tried = Chat(replayer, f"{path.name} {number}", row["messages"] + talk), []
        async for end in chat.ends_after_a_cut():
            tried = [(turn, await chat.sent(end, turn["say"])) for turn in row["turns"]]
            break
        for turn, (sent, _) in tried:
            held.append(all(each in sent for each in turn["needs"]))
            if misses and not held[-1]:
                print(f"  missed: {turn['say']} {turn['needs']}")
    print(f"{path.name}, after a cut: all evidence sent {share(sum(held), len(held))}")


def _alternating(messages):
    roles = ("user", "assistant")
    said = [message | {"role": roles[at % 2]} for at, message in enumerate(messages)]
    return said[: len(said) // 2 * 2]
