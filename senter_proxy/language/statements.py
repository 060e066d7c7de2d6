"""Finding lasting facts in the person's own plain statements."""

import re
from dataclasses import dataclass
from functools import lru_cache

from senter_proxy.language import lexicon
from senter_proxy.language.fact_forms import PASSING_THINGS, kind_and_subject, subject_of
from senter_proxy.language.secrets import MASK
from senter_proxy.language.text import is_question, sentences, stems

LONGEST_FACT = 300
READ = 4000

# Whatever follows one of these in a message is somebody else's text, or a text to work on.
_PASTE_BEGINS = re.compile(
    r"\b(translate|proofread|rewrite|summari[sz]e|fix|edit|check|reply|wrote|writes|says|said|sent"
    r"|e-?mail|message|letter|draft|text|story|review|following|example|this)\b[^.\n:]{0,60}:\s"
    r"|\b(it|he|she|they|ad|e-?mail|letter|post) (says?|reads?|wrote),? (?=i\b|my\b|we\b)"
    r"|\b(say|check|is|does|translate|proofread|fix|correct) th(is|ese)\b[^.?\n]{0,40}[.?]\s"
    r"|\bfor (my|a|the) (\w+ )?(character|friend|story|novel|game)\b[^.?\n]{0,30}[.?]\s"
    r"|\b(pretend|imagine|suppose|role-?play|in character)\b|^\s*(>|from:|dear )",
    re.I | re.M,
)
_TO_FORGET = re.compile(
    r"(?<!\bi )(?<!n['’]t )(?<!not )(?<!never )(?<!how to )\b(?:forget|erase|delete|remove|wipe)"
    r" (?:about |what i (?:said|told you) about |that (?=i\b|my\b))?((?:my|our|where i|i)\b[^,;]+)",
    re.I,
)
_QUOTED = re.compile(r'["“][^"”]{25,}["”]')
_BEFORE_A_QUESTION = re.compile(
    r"((?:i|my|we|our)\b[^?]{8,300}?)[,;—] ?(?:so |but )?(?:what|how|can|could|should"
    r"|ought|do|is|any)\b",
    re.I,
)
_UNMARKED_QUESTION = re.compile(
    r"(?:(?:what|when|where|who|why|how)['’]?s|how (?:many|much|long|often|old|far)"
    r"|(?:what|when|where|who|which|why|how)(?: (?!i\b|we\b|you\b|my\b|the\b)\w+){0,4}?"
    r" (?:is|are|was|were|am|do|does|did|can|could|should|will|would|have|has)"
    r"|(?:is|are|does|did|do|can|could|should|will|would|have|am) (?:i|we|you|my|there))"
    r"\b[^.,;:!]*",
    re.I,
)
UNSURE = re.compile(
    r"\b(if|unless|wish|would|might|maybe|perhaps|probably|could|hop(e|ing)|whether|considering"
    r"|thinking (of|about)|someday|one day|used to|say (i|my|we)|assum\w+|not sure)\b|\w['’]d\b",
    re.I,
)
CORRECTS = re.compile(
    r"\b(actually|correction|instead|no longer|any ?more|these days|changed?|switched|moved?"
    r"|pushed|postponed|rescheduled|cancell?ed|make (that|it)|scratch that|i meant|my mistake|typo"
    r"|turns out|update|is now|are now|it.s now|i now|wait|sorry|never ?mind|after all"
    r"|in the end|raising|lowering|back to)\b",
    re.I,
)
_CLAUSE = re.compile(r"(?:,? and|,? but|,? so|[,;]) (?=(?:[Ii]|[Mm]y|what|can|please)\b)")

_ANY_SUBJECT = re.compile(
    r"(?:the|my|our) (?:new )?((?:[\w'’-]+ ){0,4}?[\w-]+) (?:is|are) (?!not)", re.I
)
_MENTION = re.compile(
    r"\b(?:[Aa]sk(?:ed)?|[Tt]ell|told|[Cc]all(?:ed)?|[Mm]e(?:e?t|eting with)|[Ee]mail(?:ed)?"
    r"|(?:lunch|dinner|coffee|call|talk(?:ed)?|spoke|sync|chat) (?:with|to)) ([A-Z][a-z]{2,})\b"
    r"|\b([A-Z][a-z]{2,}) (?:said|asked|told|wants|thinks|suggested|needs|prefers|sent|called)\b"
)


@dataclass(frozen=True)
class Statement:
    text: str
    kind: str = "note"
    subject: str = ""
    corrects: bool = False


def own_sentences(words: str) -> list[str]:
    """What the person asserts: no questions, quotations or pasted text."""
    return list(_own_sentences(words[:READ]))


@lru_cache(maxsize=256)  # asked for when a turn is decided, and twice when it is stored
def _own_sentences(text: str) -> list[str]:
    if paste := _PASTE_BEGINS.search(text):
        text = text[: paste.start()].rpartition(". ")[0]
    said = sentences(_QUOTED.sub("…", text))
    # "I bank with Marches, should I tell them?" asserts its first half.
    halves = (_BEFORE_A_QUESTION.match(each) if is_question(each) else each for each in said)
    return [each if isinstance(each, str) else each[1] for each in halves if each]


def informative_sentences(words: str) -> list[str]:
    """Also without questions that lack their mark. "Can you make that Friday" does inform."""
    said = own_sentences(words)
    return [
        each for each in said if not _UNMARKED_QUESTION.fullmatch(each) or CORRECTS.search(each)
    ]


def asks_to_forget(sentence: str) -> str:
    """What it names, in any wording. That is too loose to erase by, but not to hold back by."""
    asked = _TO_FORGET.search(sentence)
    return asked[1] if asked else ""


def lasting_statements(words: str) -> list[Statement]:
    """Statements of a known lasting form, and corrections, which count if they match a fact."""
    found = []
    for sentence in own_sentences(words):
        if UNSURE.search(sentence) or MASK in sentence or len(sentence) > LONGEST_FACT:
            continue
        if asks_to_forget(sentence):
            continue
        corrects = bool(CORRECTS.search(sentence))
        for clause in map(_tidied, _CLAUSE.split(sentence)):
            statement = (
                None
                if re.match(rf"\w+ (\w+ )?{PASSING_THINGS}", clause)
                else kind_and_subject(clause)
            )
            if statement or corrects:
                kind, subject = statement or ("", "")
                found.append(Statement(clause, kind, subject, corrects))
    return found


def taught(text: str, kind: str | None = None, corrects: bool = False) -> Statement:
    """Anything that the person or the upstream asks to have remembered, in their own words."""
    clause = _tidied(text)
    named = _ANY_SUBJECT.match(clause)
    has_value = named and re.search(r"\d|(?<=\w )[A-Z]", clause[named.end() - 3 :])
    own_kind, subject = kind_and_subject(clause) or (
        "preference" if re.match(r"i \w+", clause, re.I) else "note",
        subject_of(named[1]) if named and has_value else "",
    )
    corrects = corrects or bool(CORRECTS.search(text))
    return Statement(text.strip(), kind or own_kind, subject, corrects)


def people_named(words: str) -> dict[str, str]:
    """Names that stand where a person's would, each with its sentence."""
    return {
        name: sentence
        for sentence in own_sentences(words)
        for found in _MENTION.finditer(sentence)
        if stems(name := found[1] or found[2]) and len(sentence) <= LONGEST_FACT
    }


def without_lead_in(clause: str) -> str:
    """The "no" of "No, it is 9" and of "no I moved" is a lead-in. That of "No peanuts" is not."""
    rest = lexicon.BEFORE_A_STATEMENT.sub("", clause, count=1)
    is_set_off = not clause.removesuffix(rest).rstrip()[-1:].isalpha()
    stands_alone = is_set_off or lexicon.FIRST_PERSON.match(rest) or kind_and_subject(rest)
    return rest if stands_alone else clause


def _tidied(clause: str) -> str:
    return without_lead_in(clause.strip()).rstrip(" .!,")
