"""The memory: what it learns, answers and tells the upstream, and how its search scales.

uv run python benchmarks/memory.py DATA_FOLDER [PART]...
"""

import asyncio
import json
import random
import time
from collections import Counter
from functools import partial
from itertools import accumulate
from statistics import median

import numpy as np
from harness import (
    HERE,
    OFFLINE_TOKENS,
    arguments,
    is_there,
    percentile,
    rows,
    scaled,
    settings,
    share,
)
from remembering.learning import learning, preferences
from remembering.people import people
from remembering.person import START, user
from remembering.recall import recall
from sqlalchemy import bindparam, select, update

from senter_proxy.handoff.cost.ledger import Ledger
from senter_proxy.language.text import content_words
from senter_proxy.models.vectors import packed, unpacked
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.sessions import moment_ids
from senter_proxy.notebook.store.tables import passages
from senter_proxy.notebook.store.word_index import matching_passages
from senter_proxy.notebook.writing.exchange import Escalation, Exchange
from senter_proxy.notebook.writing.recording import record
from senter_proxy.replay.replayer import replaying
from senter_proxy.turn import Inbound, Message
from senter_proxy.wire.formats import read_turn

# Each has a file in the data folder, or files of the project's own, or both.
PLAYED = {
    "people": (people, "people.jsonl", "people"),
    "traps": (people, None, "traps"),
    "learning": (learning, None, "chats"),
    "preferences": (preferences, "preferences.jsonl", None),
    "recall": (recall, "recall.jsonl", "recall"),
}
PARTS = (*PLAYED, "search", "speed", "storing")
BUDGETS = (4000, 8000)
CHARACTERS_A_TOKEN = 4.2


def history_of(replayer, owner, messages, now=START):
    inbound = Inbound(json.dumps({"messages": messages}).encode(), {"authorization": owner}, now)
    return History.of(read_turn(inbound, replayer.settings), replayer.settings.policy.notebook)


async def search(replayer, data):
    notebook, counter = (
        replayer.services.notebook,
        replayer.services.models.tokens,
    )
    held, total = Counter(), 0
    for chat in rows(data / "long-chats.jsonl"):
        history = history_of(replayer, chat["id"], chat["messages"])
        await notebook.store.write(record, Exchange(history, None, "other"))
        await notebook.caught_up()
        place = await notebook.locate(
            history_of(replayer, chat["id"], [user("a new conversation")])
        )
        with notebook.store.reading() as db:
            ids = moment_ids(db, place.owner_id, history.digests)
            moment_of = dict(db.execute(select(passages.c.id, passages.c.moment_id)).all())
        by_index = [ids[digest] for digest in history.digests[1:]]
        size = {
            i: counter.count(m["content"]) for i, m in zip(by_index, chat["messages"], strict=True)
        }
        for question in chat["questions"]:
            query = await notebook.query(question["question"], START)
            similar = await notebook.index.nearest(place.owner_id, query)
            worded = await notebook.store.read(matching_passages, place.owner_id, query.text, 1000)
            rankings = {
                "the notebook's search": [p.moment_id for p in await notebook.search(place, query)],
                "BM25 alone": [moment_of[passage] for passage in worded],
                "vectors alone": [moment_of[passage] for passage in similar],
                "newest first": by_index[::-1],
            }
            total += 1
            for name, ranking in rankings.items():
                ranked = list(dict.fromkeys(ranking))
                spent = dict(zip(ranked, accumulate(size[each] for each in ranked), strict=True))
                needed = max(spent.get(by_index[i], 10**9) for i in question["evidence"])
                held.update((name, budget) for budget in BUDGETS if needed <= budget)
    print("all evidence retrieved, at", *BUDGETS, "tokens")
    for name in rankings:
        print(f"  {name:24}", *(f"{share(held[name, budget], total):20}" for budget in BUDGETS))


async def speed(replayer, data, scale):
    """Moments are real messages recombined, with their vectors mixed and not encoded anew."""
    notebook, chance = replayer.services.notebook, random.Random(0)
    chats = rows(data / "long-chats.jsonl")
    texts = [message["content"] for chat in chats for message in chat["messages"]]
    questions = [each["question"] for chat in chats for each in chat["questions"]]
    known = unpacked([packed(await replayer.services.models.embed(text)) for text in texts])

    def fill(db, count):
        for _ in range(count // 100):
            pairs = [chance.sample(range(len(texts)), 2) for _ in range(100)]
            said = [f"{texts[a][:110]} {' '.join(content_words(texts[b])[:8])}" for a, b in pairs]
            messages = [
                {"role": ("user", "assistant")[i % 2], "content": s} for i, s in enumerate(said)
            ]
            record(
                db, Exchange(history_of(replayer, "big", messages), None, "other", firsthand=False)
            )
            new = db.scalars(select(passages.c.id).order_by(passages.c.id.desc()).limit(100)).all()
            mixed = (known[a] + known[b] * 0.6 for a, b in pairs)
            vectors = [
                {"key": key, "vector": packed(v / np.linalg.norm(v))}
                for key, v in zip(new[::-1], mixed, strict=True)
            ]
            db.execute(update(passages).where(passages.c.id == bindparam("key")), vectors)

    stored = 0
    for size in (100 * scaled(100, scale), 100 * scaled(1000, scale, least=2)):
        await notebook.store.write(fill, size - stored)
        await notebook.caught_up()
        stored, times = size, []
        place = await notebook.locate(history_of(replayer, "big", [user("a new conversation")]))
        for question in chance.sample(questions, min(200, len(questions))):
            started = time.perf_counter()
            await notebook.search(place, await notebook.query(f"{question} {size}", START))
            times.append((time.perf_counter() - started) * 1000)
        print(
            f"search at {size:,} moments: median {median(times):.0f} ms,"
            f" p95 {percentile(times, 0.95):.0f} ms"
        )


async def storing(replayer, data, scale):
    """Processor time of the proxy's process, with exchanges arriving 16 at a time."""
    notebook, chance = replayer.services.notebook, random.Random(0)
    texts = [m["content"] for chat in rows(data / "long-chats.jsonl") for m in chat["messages"]]

    def exchanges(messages, count, goes_on):
        for turn in range(count):
            asked, reply = [*messages, user(f"{chance.choice(texts)} {turn}")], chance.choice(texts)
            history = history_of(replayer, "long", asked, START + turn)
            said, sent = Message("assistant", reply, reply.strip()), Escalation("m", "other", 0)
            yield Exchange(history, said, "other", escalation=sent, request_id=str(turn))
            messages = [*asked, {"role": "assistant", "content": reply}] if goes_on else messages

    async def cost(waiting):
        started = time.process_time()
        for number, exchange in enumerate(waiting, 1):
            made = partial(asyncio.sleep, 0, exchange)
            notebook.note(exchange.history.owner_key, made, Ledger().model_dump_json())
            if number % 16 == 0 or number == len(waiting):
                await notebook.caught_up(vectors=False)
        return (time.process_time() - started) * 1000 / len(waiting)

    long, tokens = [], scaled(100_000, scale)
    while sum(len(message["content"]) for message in long) < tokens * CHARACTERS_A_TOKEN:
        long += [user(chance.choice(texts)), {"role": "assistant", "content": chance.choice(texts)}]
    first, *added = exchanges(long, 1 + scaled(96, scale), goes_on=True)
    await cost([first])
    small = await cost(list(exchanges([], scaled(640, scale), goes_on=False)))
    print(
        f"storing a turn: {small:.1f} ms for a small"
        f" one, {await cost(added):.1f} ms in a conversation of {tokens:,} tokens"
    )


async def main():
    parser = arguments(__doc__, scales=True)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--no-held-out", action="store_true", help="while tuning")
    parser.add_argument("--misses", action="store_true", help="list them, except held-out ones")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"no part is called {min(unknown)}; choose from {', '.join(PARTS)}")
    for name in filter(PLAYED.get, given.parts):
        play, public, own = PLAYED[name]
        paths = [given.data / public] if public and is_there(given.data / public) else []
        sets = ("tuning", "held-out")[: 2 - given.no_held_out] if own else ()
        for path in (*paths, *(HERE / f"cases/{own}-{each}.jsonl" for each in sets)):
            async with replaying(settings(tokens=OFFLINE_TOKENS)) as replayer:
                await play(
                    replayer, path, given.misses and "held-out" not in path.name, given.scale
                )
    async with replaying(settings(tokens=OFFLINE_TOKENS)) as replayer:
        if "search" in given.parts:
            await search(replayer, given.data)
        if "speed" in given.parts:
            await speed(replayer, given.data, given.scale)
        if "storing" in given.parts:
            await storing(replayer, given.data, given.scale)


if __name__ == "__main__":
    asyncio.run(main())
