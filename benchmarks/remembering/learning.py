"""Which statements become facts, and whether a preference reaches the question that needs it."""

import json
from collections import Counter

from harness import rows, scaled, share

from remembering.person import Person, assistant, sent_in, user


async def learning(replayer, path, misses, scale):
    """A fact is right if it holds the key of a lasting statement in its own message."""
    counts, people = Counter(), rows(path)
    for row in people[: scaled(len(people), scale)]:
        person = Person(replayer, f"{path.name} {row['id']}")
        for turns in row["conversations"]:
            await person.play(
                [m for t in turns for m in (user(t["user"]), assistant(t["assistant"]))]
            )
        facts = [fact.lower() for fact in await person.facts()]
        turns = [turn for turns in row["conversations"] for turn in turns]
        keys = [(key.lower(), turn["user"].lower()) for turn in turns for key in turn["lasting"]]
        fitting = [
            (fact, key) for fact in facts for key, said in keys if key in fact and fact in said
        ]
        right, learned = ({pair[side] for pair in fitting} for side in (0, 1))
        counts.update(facts=len(facts), right=len(right), keys=len(keys))
        counts["learned"] += sum(key in learned for key, _ in keys)
        if misses:
            print(*(f"  junk: {fact}\n" for fact in facts if fact not in right), sep="", end="")
            print(
                *(f"  missed {k}: {said}\n" for k, said in keys if k not in learned), sep="", end=""
            )
    print(
        f"{path.name}: facts that are own and lasting {share(counts['right'], counts['facts'])};",
        f"such statements learned {share(counts['learned'], counts['keys'])}",
    )


async def preferences(replayer, path, misses, scale):
    reached, added, count = [], [], replayer.services.models.tokens.count
    for row in rows(path)[: scaled(len(rows(path)), scale)]:
        person = Person(replayer, f"{path.name} {row['id']}")
        for pair in row["pairs"]:
            await person.say(pair["preference"])
        for pair in row["pairs"]:
            step = await person.ask([user(pair["question"])])
            reached.append(" ".join(pair["preference"].split()) in sent_in(step))
            sent = step.rewritten["messages"][-1]["content"] if step.rewritten else pair["question"]
            added.append(count(sent) - count(pair["question"]))
            if misses and not reached[-1]:
                known = any(pair["preference"][:40] in fact for fact in await person.facts())
                print(f"  {'not sent' if known else 'not learned'}: {json.dumps(pair)}")
    print(
        f"{path.name}: reached the upstream {share(sum(reached), len(reached))},",
        f"in {sum(added) / len(added):.0f} added tokens on average",
    )
