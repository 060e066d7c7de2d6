"""Whether a sentence answers a question: the same words, the right person, a value of its kind."""

import re
from dataclasses import replace

from senter_proxy.language import lexicon
from senter_proxy.language.fact_forms import RELATIONS
from senter_proxy.language.questions import PROPER, SPECIFIC, Asked
from senter_proxy.language.statements import UNSURE
from senter_proxy.language.text import WORD, stems

REACH = 4  # words between the parts of a compound

DENIES = re.compile(
    r"\b(not|no|never|neither|without|nobody|former(ly)?|previous(ly)?|(my|our|the) old|ex|until"
    r"|dont|didnt|cant|wont|isnt|originally|stopped|quit|sold)\b|n['’]t\b",
    re.I,
)
_CLAUSE_END = re.compile(r"[,;:]\s+|[—–()]|\s(?=(?:but|because|though|although|since|while|so)\b)")
_SUPPOSES = re.compile(r"\W*(if|suppose|say|unless|i wish|maybe)\b", re.I)
_RELATIVE_TIME = re.compile(r"\b(today|tomorrow|tonight|yesterday|ago|next week(end)?)\b", re.I)
_REPORTED = re.compile(r"\b(thinks|says|claims|believes|reckons|guess(es)?)\b", re.I)
_SOMEONE_ELSE = re.compile(
    rf"(he|she|they)(['’]\w+)?|his|her|their|({RELATIONS}|teammate|client|cousin|aunt|uncle"
    r"|roommate|flatmate|niece|nephew|kid|grand\w+|parent)s?"
    r"|(?!(it|that|there|here|what)['’])\w+['’]s",
    re.I,
)
_LINK = re.compile(
    r"[\s,]*(?:(?:number|name|date|time)\s+)?(?:(?:is|are|will be|starts?|:)\s+)?"
    r"(?:(?:now|still|called|named|in|at|on|to|as|for|with|from|an?|the|about)\s+)*",
    re.I,
)
_DECIDED = re.compile(
    r"\b(decided|agreed|settled|chose|picked|go(ing)? with|went with|stick(ing)? with"
    r"|let['’]?s (use|go|keep|set|make|do|stick)|we(['’]ll| will) (use|keep|go)|lock(ed"
    r"|ing)? in)\b",
    re.I,
)


def answers(asked: Asked, sentence: str, message: str) -> bool:
    """`message` is the one that holds the sentence, and may supply one of the question's words."""
    missing = asked.terms - stems(sentence)
    if missing and not _can_do_without(asked, missing, message):
        return False
    compounds = tuple(pair for pair in asked.compounds if missing.isdisjoint(pair))
    asked = replace(
        asked, terms=asked.terms - missing, optional=asked.optional | missing, compounds=compounds
    )
    words = list(WORD.finditer(sentence))
    spots = _closest_grouping(asked, words)
    if spots is None or not _is_said_of_the_asker(asked, words, spots):
        return False
    first, last = words[min(spots.values())], words[max(spots.values())]
    breaks = list(_CLAUSE_END.finditer(sentence))
    start = max((each.end() for each in breaks if each.end() <= first.start()), default=0)
    end = min((each.start() for each in breaks if each.start() > last.end()), default=len(sentence))
    claim = sentence[start:end]
    if DENIES.search(claim) or _SUPPOSES.match(sentence) or _RELATIVE_TIME.search(claim):
        return False
    if UNSURE.search(claim) or _REPORTED.search(sentence[: last.end()]):
        return False
    if _goes_another_way(asked, sentence) or _was_so_once(asked, sentence[start : last.end()]):
        return False
    if asked.about_a_decision:
        return bool(_DECIDED.search(sentence))
    if len(asked.terms) < SPECIFIC:
        return _gives_a_value(asked, sentence[start : last.start()], sentence[last.end() : end])
    if asked.wants:
        return _holds(asked, asked.wants, claim if len(asked.terms) == SPECIFIC else sentence)
    # Where the category is not named, a sentence can be on the subject and still not say which.
    return (
        asked.category <= stems(sentence) or len(asked.terms) > 4 or _holds(asked, PROPER, sentence)
    )


def _goes_another_way(asked: Asked, sentence: str) -> bool:
    """A flight to Rome is not a flight from Rome."""
    opposite = {"to": "from", "from": "to"}
    trips = re.findall(r"\b(to|from) (\w+)", asked.subject)
    return any(re.search(rf"\b{opposite[way]} {place}\b", sentence, re.I) for way, place in trips)


def _was_so_once(asked: Asked, claim: str) -> bool:
    """ "I lived in Paris" does not say where I live."""
    verb = re.search(r"\b(?:do|does) (?:i|we|my \w+) (\w+)", asked.subject)
    return bool(verb and re.search(rf"\b{verb[1].removesuffix('e')}ed\b", claim, re.I))


def around(asked: Asked, sentence: str) -> str:
    """The words near the question's terms."""
    words = list(WORD.finditer(sentence))
    spots = [index for index, word in enumerate(words) if stems(word[0]) & asked.terms]
    if not spots:
        return ""
    first, last = max(0, spots[0] - REACH), min(len(words) - 1, spots[-1] + REACH)
    return sentence[words[first].start() : words[last].end()]


def _can_do_without(asked: Asked, missing: frozenset[str], message: str) -> bool:
    """A near miss differs in one word, so only a long question may lack one."""
    found = len(asked.terms - missing)
    if missing <= stems(message) and not any(map(_SOMEONE_ELSE.fullmatch, missing)):
        return found >= SPECIFIC * len(missing)
    stands_alone = not any(missing.intersection(pair) for pair in asked.compounds)
    return len(missing) == 1 and found > SPECIFIC + (not stands_alone)


def _closest_grouping(asked: Asked, words: list[re.Match[str]]) -> dict[str, int] | None:
    """Where each term stands, if the question's compounds hold together."""
    places = {t: [i for i, word in enumerate(words) if t in stems(word[0])] for t in asked.terms}
    if not all(places.values()):
        return None
    groupings = (
        {term: min(found, key=lambda index: abs(index - centre)) for term, found in places.items()}
        for centre in min(places.values(), key=len)
    )
    spots = min(groupings, key=lambda each: max(each.values()) - min(each.values()))
    if len(spots) < SPECIFIC:
        in_order = all(0 < spots[b] - spots[a] < REACH for a, b in asked.compounds)
        return spots if in_order and max(spots.values()) - min(spots.values()) <= REACH else None
    apart = sum(abs(spots[a] - spots[b]) > REACH for a, b in asked.compounds)
    return spots if apart <= (len(spots) > SPECIFIC) else None


def _is_said_of_the_asker(asked: Asked, words: list[re.Match[str]], spots: dict[str, int]) -> bool:
    """Whoever was named last before a term owns it: my sister's dog is not my dog."""
    does_it = bool(re.search(r"\b(i|we)\b", asked.subject)) and not asked.about_the_past
    for spot in spots.values():
        if words[spot][0].istitle() and not asked.personal:
            continue  # a name needs no owner
        for word in reversed(words[:spot]):
            if lexicon.FIRST_PERSON_WORD.fullmatch(word[0]) or stems(word[0]) & asked.terms:
                break
            if _SOMEONE_ELSE.fullmatch(word[0]):
                return False
    if len(spots) < SPECIFIC and not does_it and not asked.about_a_decision:
        # "My work phone" and "Sam's phone" are not simply "my phone".
        before = words[max(0, min(spots.values()) - 1)][0] if min(spots.values()) else ""
        is_qualified = stems(before) - asked.terms - stems("new current") and asked.personal
        if is_qualified and not (words[min(spots.values())][0].istitle() or before[0].isdigit()):
            return False
    return (
        not does_it
        or len(spots) > SPECIFIC + 1
        or any(lexicon.FIRST_PERSON_WORD.fullmatch(word[0]) for word in words)
    )


def _gives_a_value(asked: Asked, before: str, after: str) -> bool:
    """For a short question: its terms are followed at once by their value."""
    if asked.terms == stems("old"):
        return bool(re.search(r"\bi(?: am|['’]?m) \d+ years $", before, re.I))
    link = _LINK.match(after)
    assert link is not None
    value, joined = after[link.end() :], link[0].strip(" ,").lower()
    if asked.wants == PROPER:
        is_name = re.fullmatch(r"((name )?(is|are))?( ?(now|still))?( ?(called|named))?", joined)
        return bool(
            is_name
            and (joined or after.startswith(","))
            and value[:1].isalpha()
            and (value[0].isupper() or "d" in joined)
        )
    if not joined and not re.search(r"\b(i|we)\b", asked.subject):
        return bool(asked.wants == r"\d" and value[:1].isdigit())  # "plot 37"
    if asked.wants == r"\d":
        return bool(re.match(r"\S*\d", value))  # "my phone is a Pixel 7" gives no number
    if asked.wants:
        return _holds(asked, asked.wants, f"x {link[0]}{' '.join(value.split()[:5])}")
    # "My laptop is slow" does not say what my laptop is.
    ends = re.search(r"\b(an?|called|named)$", joined) or (
        joined and asked.subject.endswith(joined.split()[-1])
    )
    is_choice = re.search(r"\b(favou?rite|preferred)\b", asked.subject)
    is_placed = re.search(r"\b(in|at|on|to|for|with|from)$", joined) and not ends
    return bool(
        value and not is_placed and (ends or is_choice or re.match(r"[A-Z\d$£€#]|\w*\d", value))
    )


def _holds(asked: Asked, kind: str, text: str) -> bool:
    """A value of that kind, other than the question's own words."""
    found = (each[0] for each in re.finditer(kind, " ".join(text.split()), re.I))
    return any(not stems(each) or not stems(each) <= asked.terms for each in found)
