"""One person who talks through the pipeline, and what the upstream is sent."""

import json
from dataclasses import replace

from sqlalchemy import select

from senter_proxy.notebook.content.owners import find_owner
from senter_proxy.notebook.store.tables import facts
from senter_proxy.replay.readers import Request
from senter_proxy.wire.credentials import owner_key

START = 1_767_258_000
DAY = 86_400


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def sent_in(step):
    """All that the upstream is sent, on one line. YAML folds long values, and doubles quotes."""
    if step.answer is not None:
        return ""
    messages = (step.rewritten or step.request.body)["messages"]
    texts = (m["content"] if isinstance(m["content"], str) else json.dumps(m) for m in messages)
    return " ".join(" ".join(texts).replace("''", "'").split())


class Person:
    def __init__(self, replayer, name, now=START):
        self.replayer, self.name, self.now = replayer, name, now

    async def ask(self, messages, headers=None):
        """It leaves nothing behind."""
        self.now += 30
        request = Request("", self.name, self.now, {"messages": messages}, headers=headers or {})
        return await self.replayer.step(request, dry=True)

    async def play(self, conversation, headers=None, pause=3600):
        """Returns the conversation, in which a local answer has replaced the scripted one."""
        played, self.now = [], self.now + pause
        for at, message in enumerate(conversation):
            if message["role"] != "assistant" or not at or conversation[at - 1]["role"] != "user":
                played.append(message)
            else:
                foreseen = await self.ask(list(played), headers)
                reply = message if foreseen.answer is None else None
                step = await self.replayer.step(replace(foreseen.request, reply=reply))
                played.append(message if step.answer is None else assistant(step.answer))
        return played

    async def say(self, *said, reply="Understood.", pause=3600):
        turns = [each for words in said for each in (user(words), assistant(reply))]
        await self.play(turns, pause=pause)

    async def facts(self):
        """The texts of those that are in use."""

        def read(db):
            owner_id = find_owner(db, owner_key(self.name))
            rows = db.execute(select(facts).filter_by(owner_id=owner_id, replaced_by=None))
            return [row.text for row in rows if row.review in (None, "confirmed")]

        notebook = self.replayer.services.notebook
        await notebook.caught_up(vectors=False)
        return await notebook.store.read(read)
