"""Questions about what was said, on the first day and after a year's ageing."""

import re
from collections import Counter

from harness import percentile, rows, scaled, share
from text_to_num import alpha2digit

from remembering.person import DAY, Person, sent_in, user
from senter_proxy.notebook.maintenance import ageing

LONGEST_ANSWER = 400  # characters


def holds(text, answers):
    """Whole words, in any case, with numbers in digits or in words."""
    forms = (text, alpha2digit(text, "en", threshold=0))
    patterns = [rf"(?<!\w){re.escape(answer)}(?!\w)" for answer in answers]
    return any(re.search(pattern, form, re.I) for pattern in patterns for form in forms)


async def asked(people, misses):
    counts, times = Counter(), []
    for person, questions in people:
        for question in questions:
            answers, step = question["answers"], await person.ask([user(question["question"])])
            counts["answerable" if answers else "unanswerable"] += 1
            times.append(step.outcome.ms)
            if step.answer is not None:
                is_right = holds(step.answer, answers) and len(step.answer) < LONGEST_ANSWER
                verdict = "right" if is_right else "wrong"
            else:
                is_sent = holds(sent_in(step), answers)
                verdict = "in handoff" if is_sent else "missed" if answers else "escalated"
            counts[verdict] += 1
            if misses and verdict in ("wrong", "missed", "in handoff"):
                print(f"  {verdict}: {question['question']} {answers} {step.answer or ''}")
    return counts, times


async def recall(replayer, path, misses, scale):
    people, known = [], rows(path)
    for row in known[: scaled(len(known), scale)]:
        person = Person(replayer, f"{path.name} {row['id']}")
        for conversation in row["conversations"]:
            await person.say(*conversation, pause=DAY / 2)
        told = " ".join(words for conversation in row["conversations"] for words in conversation)
        fair = [q for q in row["questions"] if not q["answers"] or holds(told, q["answers"])]
        people.append((person, fair))
    counts, times = await asked(people, misses)
    print(
        f"{path.name}: answered locally {share(counts['right'], counts['answerable'])};",
        f"wrong {share(counts['wrong'], counts['answerable'] + counts['unanswerable'])};",
        "of the rest, in the handoff",
        f"{share(counts['in handoff'], counts['in handoff'] + counts['missed'])};",
        f"p95 {percentile(times, 0.95):.0f} ms",
    )
    store, last = replayer.services.notebook.store, max(person.now for person, _ in people)
    for days in (10, 40, 120, 365):
        await store.job(store.in_steps, ageing.compacting, last + days * DAY, None)
    for person, _ in people:
        person.now = last + 365 * DAY
    aged, _ = await asked(people, False)
    first, later = (each["right"] + each["in handoff"] for each in (counts, aged))
    print(f"  found here or in the handoff: {first} on the first day, {later} after a year")
