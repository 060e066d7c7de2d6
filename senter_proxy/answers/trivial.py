"""Replies written under rules/: greetings, thanks, goodbyes, the time and the date."""

import re
from datetime import datetime

from senter_proxy.language.text import normalise
from senter_proxy.policy.rulebook import Intent, Rulebook

_PLACEHOLDERS = {
    "{time}": r"\d\d:\d\d",
    "{zone}": r"(?:[A-Za-z]{2,5}|[+-]\d{2,4})",
    "{date}": r"\w+, \d\d? \w+ \d{4}",
}


def answer(intent: Intent, words: str, now: datetime) -> str | None:
    text = normalise(words)
    if translation := intent.translation_for(text):
        return translation.say
    fitting = (each for each in intent.replies if each.when is None or each.when.found_in(text))
    reply = next(fitting, None)
    if reply is None:
        return None
    return (
        reply.say.replace("{time}", f"{now:%H:%M}")
        .replace("{zone}", f"{now:%Z}")
        .replace("{date}", f"{now:%A}, {now.day} {now:%B %Y}")
    )


def could_have_written(text: str, rules: Rulebook) -> bool:
    # An upstream says "OK." too, and a "stop" after that must reach it.
    for intent in (each for name, each in rules.intents.items() if name != "ack"):
        if any(text == translation.say for translation in intent.languages.values()):
            return True
        for reply in intent.replies:
            form = re.escape(reply.say.strip())
            for placeholder, value in _PLACEHOLDERS.items():
                form = form.replace(re.escape(placeholder), value)
            if re.fullmatch(form, text):
                return True
    return False
