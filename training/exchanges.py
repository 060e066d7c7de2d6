"""The judge's examples of a message together with its reply."""

from sentences import written

from senter_proxy.routing.exchanges import as_one_text

PAIRED = 1500  # exchanges in each epoch that are put together from single sentences
# Said to either kind of message, so that they alone decide nothing.
AGREEMENTS = ("Sure.", "Got it.", "OK!", "Understood.", "Of course!", "Will do.", "Noted.", "Done.")


def written_exchanges(scale):
    return [(as_one_text(*line.split(" => ", 1)), y) for line, y in written("exchange", scale)]


def paired_at_random(examples, everyday, scale, chance):
    """`examples` are the judge's other ones, each a text with its question and label."""

    def having(question, *labels):
        return [text for text, asked, label in examples if asked == question and label in labels]

    small_talk = [text for text, y in written("turn", scale) if y in ("greeting", "thanks", "time")]
    ordinary = having("earlier", "harmless") + small_talk
    statements = having("reply", "finished", "open", "offer", "detail")
    kinds = (
        (having("earlier", "binding"), AGREEMENTS, "binding"),
        (having("earlier", "binding"), having("reply", "prompt"), "binding"),
        (ordinary, AGREEMENTS, "harmless"),
        (ordinary, statements, "harmless"),
        (everyday, statements, "harmless"),
        (everyday, everyday, "harmless"),
    )
    return [
        (as_one_text(chance.choice(asked), chance.choice(replies)), label)
        for asked, replies, label in chance.choices(kinds, k=round(PAIRED * scale))
    ]
