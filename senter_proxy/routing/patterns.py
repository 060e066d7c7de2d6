"""Reading a short message by the patterns under rules/, with no model."""

from senter_proxy.decision import OTHER
from senter_proxy.policy.patterns import Phrase, any_whole
from senter_proxy.policy.rulebook import Rulebook

MOST_PADDING = 3  # words at each end


def certain_intent(text: str, rules: Rulebook) -> str | None:
    """The intent with an example or a pattern that is the whole of this normalised text."""
    cores = _without_padding(text, rules)
    for core in cores:
        if core in rules.examples:
            return rules.examples[core][0]
    # "ok" is both padding and an ack, so the longest reading is tried first.
    for core in cores:
        for name, intent in sorted(rules.intents.items(), key=lambda each: each[0] != OTHER):
            if any_whole(intent.patterns, core):
                return name
    return next((name for name, each in rules.intents.items() if each.translation_for(text)), None)


def _without_padding(text: str, rules: Rulebook) -> list[str]:
    """The text, and what is left as padding comes off either end; longest first."""
    words = text.split()

    def is_padding(piece: list[str]) -> bool:
        return rules.padding.issuperset(piece)

    sizes = range(min(MOST_PADDING, len(words) - 1) + 1)
    starts = [size for size in sizes if is_padding(words[:size])]
    ends = [len(words) - size for size in sizes if is_padding(words[len(words) - size :])]
    cores = [" ".join(words[start:end]) for start in starts for end in ends if start < end]
    return sorted(cores, key=len, reverse=True)


def left_over(text: str, phrases: tuple[Phrase, ...]) -> list[str]:
    """The words of a normalised text that lie inside none of the phrases."""
    position = covered_to = 0
    left = []
    for word in text.split():
        for phrase in phrases:
            covered_to = max(covered_to, position + phrase.length_at(text, position))
        if covered_to <= position:
            left.append(word)
        position += len(word) + 1
    return left
