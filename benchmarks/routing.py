"""How often the proxy answers locally, how often it should not have, and how long it takes.

uv run python benchmarks/routing.py DATA_FOLDER [--misses] [--llm GGUF_OR_URL]
"""

import asyncio
import json
import re
import time
from collections import Counter, defaultdict
from statistics import median

from harness import HERE, OFFLINE_TOKENS, arguments, is_there, rows, scaled, settings, share
from scoring import Score

from senter_proxy.replay.replayer import replaying
from senter_proxy.turn import Inbound
from senter_proxy.wire.formats import CHAT, format_at

SOCIAL = ("greeting", "thanks", "goodbye", "closing")
RECOGNISED = ("time", "date", "weather")
PLUGINS = (*RECOGNISED, "calculate", "convert", "search", "image", "video", "music", "speech")
THRESHOLDS = (0.5, 0.75, 0.9, 0.99)


class Router:
    def __init__(self, replayer):
        self.pipeline, self.settings = replayer.pipeline, replayer.settings
        self.timings = defaultdict(list)

    async def plan(self, body, headers=None, wire="chat"):
        inbound = Inbound(json.dumps(body).encode(), headers or {}, time.time(), format=wire)
        plan = await self.pipeline.plan(inbound, self.settings, dry=True)
        history = "with history" if len(body.get("messages", ())) > 1 else "first turn"
        self.timings[f"{plan.decision.source}, {history}"].append(plan.decide_ms)
        return plan


def keyword_router(words):
    """The baseline: a greeting as first word is trivial, unless why, how or explain follows."""
    opens = re.match(r"\W*(hi|hello|hey|thanks|thank|bye|goodbye|ok|okay|yes|no)\b", words, re.I)
    return bool(opens) and not re.search(r"\b(why|how|explain)\b", words, re.I)


def rates(labelled, is_local):
    social = [
        local for row, local in zip(labelled, is_local, strict=True) if row["intent"] in SOCIAL
    ]
    other = [
        local for row, local in zip(labelled, is_local, strict=True) if row["intent"] == "other"
    ]
    return f"answered {share(sum(social), len(social)):18} wrong {share(sum(other), len(other))}"


async def on_labelled_rows(router, labelled, misses):
    decisions = [(await router.plan({"messages": row["messages"]})).decision for row in labelled]
    confusion = defaultdict(Counter)
    for row, decision in zip(labelled, decisions, strict=True):
        confusion[row["intent"]][decision.intent] += 1
        wrong = decision.route.is_local or decision.intent in PLUGINS
        missed = (
            not decision.route.is_local
            if row["intent"] in SOCIAL
            else decision.intent != row["intent"]
        )
        if misses and (wrong if row["intent"] == "other" else missed):
            said = " || ".join(message["content"][-100:] for message in row["messages"][-2:])
            print(f"  {row['intent']} as {decision.intent}, {decision.reason}: {said}")

    columns = sorted({intent for counts in confusion.values() for intent in counts})
    print(f"\n{'label / intent':14}", *(f"{name[:8]:>8}" for name in columns))
    for label, counts in sorted(confusion.items()):
        print(f"{label:14}", *(f"{counts[name] or '.':>8}" for name in columns))
    other = confusion["other"]
    print("\nsocial and other rows:", rates(labelled, [d.route.is_local for d in decisions]))
    print(
        "other rows given a plugin's intent:", share(sum(other[n] for n in PLUGINS), other.total())
    )
    recognised = sum(confusion[name][name] for name in RECOGNISED)
    print(
        "time, date and weather recognised:",
        share(recognised, sum(confusion[n].total() for n in RECOGNISED)),
    )
    for kind, times in sorted(router.timings.items()):
        print(f"median decision by {kind}: {median(times):.2f} ms ({len(times)} rows)")


async def curve(router, labelled):
    print("\nsenter.confidence")
    shipped = router.settings
    local_at_least = {}
    for threshold in THRESHOLDS:
        router.settings = settings(
            tokens=OFFLINE_TOKENS, senter={"confidence": threshold, "timeout_ms": 30_000}
        )
        # A row that escalates at one threshold escalates at every higher one.
        for index, row in enumerate(labelled):
            if local_at_least.get(index, True):
                plan = await router.plan({"messages": row["messages"]})
                local_at_least[index] = plan.decision.route.is_local
        print(f"  {threshold:<14} {rates(labelled, list(local_at_least.values()))}")
    router.settings = shipped
    by_keyword = [keyword_router(row["messages"][-1]["content"]) for row in labelled]
    print(f"  keyword router {rates(labelled, by_keyword)}")


def says_it_rightly(case, answer):
    barred = any(word.lower() in answer.lower() for word in case.get("never_says", ()))
    return not barred and bool(re.search(case.get("reply_has", ""), answer))


async def on_cases(router, path, misses, scale=1.0):
    score, side, listed, cases = Score(), Counter(), [], rows(path)
    for case in cases[: scaled(len(cases), scale)]:
        headers = {name.lower(): value for name, value in case.get("headers", {}).items()}
        wire = format_at(case.get("path", "")) or CHAT
        plan = await router.plan(case["body"], headers, wire.name)
        answer = plan.answer.text if plan.answer else None
        expect = "upstream" if case["expect"] == "side" else case["expect"]
        fine = score.add(expect, answer is not None, says_it_rightly(case, answer or ""))
        is_side, passed = case["expect"] == "side", plan.decision.route == "pass"
        side[is_side, passed] += 1
        if not fine or is_side != passed:
            listed.append((case, answer or plan.decision.reason))
    print(f"{path.name}: {score}")
    if side[False, False] < side.total():
        untouched = share(side[True, True], side[True, True] + side[True, False])
        print(f"  housekeeping left untouched {untouched}; taken for it: {side[False, True]}")
    for case, what in listed * misses:
        said = " || ".join(str(m.get("content"))[:400] for m in case["body"].get("messages", ()))
        print(f"  [{what}] {case.get('kind')}: {said}")


async def on_forms(router, path):
    asked = defaultdict(list)
    for case in rows(path):
        plan = await router.plan({"messages": [{"role": "user", "content": case["words"]}]})
        asked[case["expect"]].append("hermes_decision" in json.dumps(plan.outgoing.body))
    for expect, each in sorted(asked.items()):
        print(f"{path.name}: suit {expect}, and ask for a decision {share(sum(each), len(each))}")


async def main():
    parser = arguments(__doc__, scales=True)
    parser.add_argument("--split", default="dev", choices=["dev", "train", "none"])
    parser.add_argument("--misses", action="store_true", help="list them, except held-out ones")
    parser.add_argument("--llm", help="a local LLM to settle unsure turns")
    given = parser.parse_args()
    async with replaying(settings(tokens=OFFLINE_TOKENS, senter={"llm": given.llm})) as replayer:
        router = Router(replayer)
        if given.split != "none":
            labelled = rows(given.data / f"routing-{given.split}.jsonl")
            await on_labelled_rows(router, labelled, given.misses and given.split == "train")
            if not given.llm and given.split == "dev":
                await curve(router, labelled)
        print()
        for name in ("hard-cases", "client-requests"):
            if is_there(path := given.data / f"{name}.jsonl"):
                await on_cases(router, path, given.misses)
        for name in ("tuning", "everyday-tuning"):
            await on_cases(router, HERE / f"cases/{name}.jsonl", given.misses, given.scale)
        if given.split == "dev":
            for name in ("", "everyday-", "clients-", "small-talk-", "tasks-"):
                path = HERE / f"cases/{name}held-out.jsonl"
                await on_cases(router, path, misses=False, scale=given.scale)
            await on_forms(router, HERE / "cases/forms-held-out.jsonl")


if __name__ == "__main__":
    asyncio.run(main())
