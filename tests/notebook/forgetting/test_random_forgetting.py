"""Random teaching, editing and forgetting. Each thing has a word of its own, to be found by."""

import random
import re

import pytest

from senter_proxy.notebook.store.tables import facts, metadata, moments
from tests.support.upstream import completion

THINGS = ("locker", "bicycle", "desk", "ticket", "cabin", "badge", "shelf", "berth", "permit")
STOCK = "Let me know if you need anything else."
STEPS = 45
SEEDS = [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 9))]


def echoing(received):
    """It repeats every such word that it is shown, whether by the client or by a note."""
    seen = sorted(set(re.findall(r"Zq\d+x\d+z", received.text)))
    return completion(received, " ".join([*(f"I have {each} on file." for each in seen), STOCK]))


class Life:
    def __init__(self, me, seed):
        self.me, self.random, self.seed = me, random.Random(seed), seed
        self.chats, self.gone, self.made = [], set(), 0
        self.words = {}  # of each thing that has a fact: its present word last

    def word(self):
        self.made += 1
        return f"Zq{self.seed}x{self.made}z"

    async def say(self, words, anew=False):
        if anew or not self.chats or self.random.random() < 0.4:
            self.chats.append(chat := self.me.proxy.chat())
        else:
            chat = self.random.choice(self.chats)
        said = await chat.say(words)
        await self.me.written()
        return said

    async def teach(self):
        thing, word = self.random.choice(THINGS), self.word()
        await self.say(f"Remember that my {thing} number is {word}")
        self.words.setdefault(thing, []).append(word)

    async def mention(self):
        await self.say(f"The courier left parcel {self.word()} outside. Draft a note about it.")

    async def ask(self):
        thing = self.random.choice(list(self.words) or THINGS)
        forms = (
            "What's my {} number?",
            "Write a rhyme about my {} number",
            "What do you know about me?",
        )
        await self.say(self.random.choice(forms).format(thing))

    async def regenerate(self):
        chat = self.random.choice(self.chats)
        self.chats.append(branch := self.me.proxy.chat(*chat.messages[:-2]))
        await branch.say(f"Describe weather pattern {self.made} instead")

    async def edit(self):
        thing, word = self.random.choice(list(self.words)), self.word()
        fact = next(row for row in await self.me.rows(facts) if self.words[thing][-1] in row.text)
        await self.me.call(f"PUT facts/{fact.id}", {"text": f"my {thing} number is {word}"})
        self.words[thing].append(word)

    async def forget_fact(self):
        thing = self.random.choice(list(self.words))
        words = self.words.pop(thing)
        if self.random.random() < 0.5:
            await self.checked(words, self.me.forget("f", words[-1]))
        else:
            await self.checked(words, self.say(f"Forget my {thing}", anew=True))

    async def forget_mention(self):
        rows = [
            r for r in await self.me.rows(moments) if r.role == "user" and "parcel Zq" in r.text
        ]
        if rows:
            word = re.search(r"Zq\w+", (row := self.random.choice(rows)).text)[0]
            what = self.random.choice([f"m_{row.id}", word])
            await self.checked([word], self.me.call("POST forget", {"what": what}))

    async def checked(self, words, forgetting):
        def others(rows):
            sentences = ((r.id, s) for r in rows for s in re.split(r"(?<=[.\]]) |\n", r.text))
            spared = {r.id for r in rows if r.role != "user" or not any(w in r.text for w in words)}
            return {
                (at, s) for at, s in sentences if at in spared and not any(w in s for w in words)
            }

        before = await self.me.rows(moments)
        await forgetting
        self.gone.update(words)
        after = {
            (r.id, s)
            for r in await self.me.rows(moments)
            for s in re.split(r"(?<=[.\]]) |\n", r.text)
        }
        assert others(before) <= after

    async def check(self):
        assert sorted(await self.me.facts()) == sorted(
            f"my {thing} number is {words[-1]}" for thing, words in self.words.items()
        )
        for word in self.gone:
            owned = (each for each in metadata.tables.values() if "owner_id" in each.c)
            holding = [
                row for each in owned for row in await self.me.rows(each) if word in str(row)
            ]
            assert holding == self.me.proxy.files_holding(word[1:]) == []


@pytest.mark.parametrize("seed", SEEDS)
async def test_what_is_forgotten_is_nowhere_and_all_else_is_unchanged(me, upstream, seed):
    upstream.answers(echoing)
    life = Life(me, seed)
    for _ in range(STEPS):
        steps = [life.teach, life.teach, life.mention, life.ask, life.ask]
        if life.words:
            steps += [life.regenerate, life.edit, life.forget_fact, life.forget_mention]
        await life.random.choice(steps)()
    await life.check()
    assert life.gone
