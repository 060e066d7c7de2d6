"""Examples of programs' background tasks, and of people's messages that resemble them."""

import json
import random

from sentences import written

from senter_proxy.routing.templates import SHORTEST, frame_of

FILLINGS = 3  # of each template
ORDINARY_REQUESTS = 1500
SPEAKERS = (("USER", "ASSISTANT"), ("User", "AI"), ("Human", "Assistant"), ("user", "assistant"))


def task_examples(rows, scale):
    chance = random.Random(0)
    asked = [row["messages"][-1]["content"] for row in rows if len(row["messages"]) == 1]
    replies = [line for line, _ in written("reply", scale)]
    rules = [line for line, _ in written("system", scale)]

    def chat():
        person, assistant = chance.choice(SPEAKERS)
        reply = "\n\n".join(chance.sample(replies, chance.randint(1, 3)))
        turns = [(person, chance.choice(asked)), (assistant, reply)]
        if chance.random() < 0.15:
            return json.dumps([{"role": role.lower(), "content": text} for role, text in turns])
        return "\n".join(f"{role}: {text}" for role, text in turns)

    def filled(template):
        text = template.replace("\\n", "\n").replace("{{message}}", chance.choice(asked))
        return text.replace("{{chat}}", chat())

    examples = [(filled(line), y) for line, y in written("task", scale) for _ in range(FILLINGS)]
    examples += [(words, "person") for words in asked if len(words) >= 1.5 * SHORTEST]
    for _ in range(round(ORDINARY_REQUESTS * scale)):
        prompt = " ".join(chance.sample(rules, chance.randint(1, 5)))
        examples.append((f"{prompt}\n{chance.choice(asked)}", "person"))
    return [(frame_of(text)[0], label) for text, label in examples]
