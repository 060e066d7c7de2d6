"""The bill against no proxy by workload, and how much evidence still reaches the upstream.

uv run python benchmarks/savings.py DATA_FOLDER [workloads] [always] [questions]
"""

import asyncio
import random
from collections import defaultdict
from dataclasses import replace

import yaml
from harness import HERE, OFFLINE_TOKENS, arguments, rows, settings, share

from senter_proxy.replay.figures import costs
from senter_proxy.replay.readers import SECONDS_BETWEEN_TURNS, UNDATED_START, Request, read_sessions
from senter_proxy.replay.replayer import replaying
from senter_proxy.replay.report import of_replay

NO_DISCOUNT = {"default": {"input": 3.0, "cached_input": 3.0, "output": 15.0}}
SHORT_CHAT = 12  # messages


def short_chats(data):
    """The long chats cut into short ones, all of one person, so that memory has its say too."""
    for chat in rows(data / "long-chats.jsonl"):
        for start in range(0, 10 * SHORT_CHAT, SHORT_CHAT):
            messages = chat["messages"][start : start + SHORT_CHAT]
            for end, message in enumerate(messages[:-1], 1):
                if message["role"] == "user":
                    now = UNDATED_START + start * 3600 + end * SECONDS_BETWEEN_TURNS
                    body = {"messages": messages[:end]}
                    yield Request(f"{chat['id']} {start}", chat["id"], now, body, messages[end])


async def workloads(data):
    loads = {path.stem: read_sessions(path).requests for path in sorted(HERE.glob("sessions/*"))}
    for name in ("long-chats", "agent-sessions"):
        loads[name] = read_sessions(data / f"{name}.jsonl").requests
    loads["short chats, one memory"] = list(short_chats(data))
    loads["short chats"] = [replace(r, owner=r.session) for r in loads["short chats, one memory"]]
    print(f"{'':24} requests local   bill  input  writes  no discount  worst session  memory")
    for name, requests in loads.items():
        async with replaying(settings(tokens=OFFLINE_TOKENS)) as replayer:
            steps = [replace(await replayer.step(each), rewritten=None) for each in requests]
        report = of_replay(steps, [])
        ratios = [report["cost"]["with_cache"], *report["input_cost"].values()]
        worst = max(session["cost"]["ratio"] or 0 for session in report["sessions"])
        print(
            f"{name:24} {report['requests']:8} {report['upstream_calls_avoided']:5}",
            *(f"{each['ratio']:6.3f}" for each in ratios),
            f"{worst:18.3f} {report['memory']['tokens']:12}",
        )


def has_evidence(step, chat, question):
    """Word for word, as a message or inside a handoff."""
    texts = []
    for message in (step.rewritten or step.request.body)["messages"]:
        texts.append(message["content"])
        if message["content"].startswith("# A record"):
            handoff = yaml.safe_load(message["content"])["notebook_handoff"]
            moments = handoff.get("recent_moments", []) + handoff.get("relevant_moments", [])
            texts += [moment.get("text", "") for moment in moments]
    sent = step.answer or "\n".join(texts)
    return all(chat["messages"][index]["content"].strip() in sent for index in question["evidence"])


def asking(messages, question):
    return {
        "model": "default",
        "messages": [*messages, {"role": "user", "content": question["question"]}],
    }


async def always(data):
    policy = {"handoff": {"when": "always", "max_tokens": 4000}, "prices": NO_DISCOUNT}
    held, sizes = [], []
    async with replaying(settings(tokens=OFFLINE_TOKENS, **policy)) as replayer:
        for chat in rows(data / "long-chats.jsonl"):
            whole = Request(
                "",
                chat["id"],
                UNDATED_START,
                {"messages": chat["messages"][:-1]},
                chat["messages"][-1],
            )
            await replayer.step(whole)
            for question in chat["questions"]:
                request = replace(
                    whole, time=UNDATED_START + 30, body=asking(chat["messages"], question)
                )
                step = await replayer.step(request, dry=True)
                held.append(has_evidence(step, chat, question))
                sizes.append(step.outcome.spend.proxied.prompt)
    print(
        f"always, 4,000 tokens: all evidence sent {share(sum(held), len(held))};"
        f" largest request {max(sizes)}"
    )


async def questions(data):
    """One run: after every tenth turn, a question whose evidence has been said, and its answer."""
    chance, held, spends = random.Random(0), [], defaultdict(list)
    async with replaying(settings(tokens=OFFLINE_TOKENS)) as replayer:
        for chat in rows(data / "long-chats.jsonl"):
            said, now, turns, waiting = [], UNDATED_START, 0, list(chat["questions"])
            for index, message in enumerate(chat["messages"]):
                if message["role"] == "assistant" and said and said[-1]["role"] == "user":
                    now, turns = now + SECONDS_BETWEEN_TURNS, turns + 1
                    body = {"model": "default", "messages": said}
                    step = await replayer.step(Request("", chat["id"], now, body, message))
                    spends[chat["id"]].append(step.outcome.spend)
                    said = [*said, message]
                    ready = [each for each in waiting if max(each["evidence"], default=0) <= index]
                    if turns % 10 == 0 and ready:
                        waiting.remove(question := chance.choice(ready))
                        now, body = now + SECONDS_BETWEEN_TURNS, asking(said, question)
                        reply = {"role": "assistant", "content": str(question["answer"])}
                        step = await replayer.step(Request("", chat["id"], now, body, reply))
                        spends[chat["id"]].append(step.outcome.spend)
                        held.append(has_evidence(step, chat, question))
                        said = [*body["messages"], reply]
                else:
                    said = [*said, message]
    ratios = [costs(each, with_output=False)["ratio"] for each in spends.values()]
    total = costs((spend for each in spends.values() for spend in each), with_output=False)["ratio"]
    print(
        f"with questions: all evidence sent {share(sum(held), len(held))};"
        f" input cost {total:.3f}, worst chat {max(ratios):.3f}"
    )


async def main():
    parts = {part.__name__: part for part in (workloads, always, questions)}
    parser = arguments(__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    given = parser.parse_args()
    for name in given.parts:
        await parts[name](given.data)


if __name__ == "__main__":
    asyncio.run(main())
