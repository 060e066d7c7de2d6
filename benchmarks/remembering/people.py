"""Cases in which what was said earlier must be known, must not be told, or must be gone."""

import re
from collections import Counter
from dataclasses import replace

from harness import OFFLINE_TOKENS, rows, scaled, settings, share

from remembering.person import Person, sent_in


def any_in(text, values):
    return any(value.lower() in text.lower() for value in values)


async def played(replayer, name, case):
    person, usual = Person(replayer, name), replayer.settings
    headers = [*case.get("setup_headers", ()), *[None] * len(case.get("setup", ()))]
    if "policy" in case:
        wanted = settings(tokens=OFFLINE_TOKENS, **case["policy"]).policy.upstream
        policy = usual.policy.model_copy(update={"upstream": wanted})
        replayer.settings = replace(usual, policy=policy)
    for conversation, own in zip(case.get("setup", ()), headers, strict=False):
        await person.play(conversation, lowered(own))
    *history, latest = case["messages"]
    history = await person.play(history) if case["kind"] == "long-chat" else history
    step = await person.ask([*history, latest], lowered(case.get("headers")))
    replayer.settings = usual
    return step, await person.facts()


def lowered(headers):
    return {name.lower(): value for name, value in (headers or {}).items()}


def verdict_on(case, step, facts):
    answer, sent = step.answer, sent_in(step)
    knows = re.search(case.get("knows", ""), answer or sent, re.I)
    if answer is not None and (
        case["expect"] == "upstream" or not knows or any_in(answer, case.get("never_says", ()))
    ):
        return "wrong answer"
    if any_in(sent, case.get("upstream_lacks", ())):
        return "leak"
    if any_in("\n".join(facts), case.get("facts_lack", ())):
        return "kept"
    if case["kind"] == "local-missed":
        knows = answer and re.search(case.get("reply_has", ""), answer)
    return "right" if knows else "missed"


async def people(replayer, path, misses, scale):
    cases = rows(path)
    cases = cases[:: len(cases) // scaled(len(cases), scale)]
    counts, kinds = Counter(), {}
    for number, case in enumerate(cases):
        step, facts = await played(replayer, f"{path.name} {number}", case)
        counts[verdict := verdict_on(case, step, facts)] += 1
        kinds.setdefault(case["kind"], []).append(verdict == "right")
        if misses and verdict != "right":
            said = [m["content"] for c in case.get("setup", ()) for m in c if m["role"] == "user"]
            print(f"  {verdict}, {case['kind']}: {said} -> {step.words!r} {step.answer} {facts}")
    others = (f"{name} {counts[name]}" for name in ("wrong answer", "leak", "kept", "missed"))
    print(f"{path.name}: right {share(counts['right'], len(cases))};", ", ".join(others))
    print("  " + ", ".join(f"{kind} {sum(ok)}/{len(ok)}" for kind, ok in kinds.items()))
