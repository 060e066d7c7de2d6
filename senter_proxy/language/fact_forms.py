"""The forms in which people state something lasting about themselves."""

import re

from senter_proxy.language.text import stems

RELATIONS = (
    "wife|husband|partner|(?:girl|boy)?friend|son|daughter|mother|mum|mom|father|dad|sister|brother"
    "|boss|manager|colleague|coworker|assistant|doctor|dentist|landlord|neighbou?r|accountant"
)
_PERSON_NAME = r"(?-i:[A-Z][a-z]+)"
# Each has one value at a time. Of a thing that one owns, much can be true at once.
ATTRIBUTES = (
    r"name|birthday|anniversary|address|home ?town|job|role|title|pronouns|time ?zone|language"
    r"|blood type|diet|editor|e-?mail"
)
CHOICES = r"(?:favou?rite|preferred) [a-z ]+?"
_LASTING = f"{ATTRIBUTES}|car|bike|laptop"
PASSING_THINGS = (
    r"\b(question|problem|issue|error|bug|code|build|test|output|input|result|answer|guess|point"
    r"|function|query|script|file|goal|plan|idea|concern|understanding|request|array|list|value)s?\b"
)
_JOBS = (
    "teacher|developer|programmer|designer|writer|manager|lawyer|doctor|professor|researcher|editor"
    "|accountant|consultant|architect|farmer|driver|plumber|carpenter|photographer|founder"
)
# One can have several of these at once, so a second does not replace the first.
_EVENTS = stems("meeting call appointment class lesson interview exam flight train")
_I_AM = r"i(?: am|['’]?m)"
IS = r"(?:is|are|has changed to|changed to)(?: now)?"


def _form(kind: str, subject: str, pattern: str) -> tuple[str, str, re.Pattern[str]]:
    """`subject` is a template over the match, or "" where facts of that form add up."""
    return kind, subject, re.compile(pattern, re.I)


_FORMS = [
    _form("note", "name", rf"(?:my name is(?: now)?|call me) {_PERSON_NAME}"),
    _form(
        "contact",
        r"\1 \2",
        rf"my ({RELATIONS})(?:['’]s name is| is called| is named|,)? ({_PERSON_NAME})\b(?!['’])",
    ),
    _form("contact", r"\2 \1", rf"({_PERSON_NAME}) is my (?:new )?({RELATIONS})\b"),
    _form("preference", r"\1", rf"my (?:new )?({CHOICES}) {IS} "),
    _form("note", r"\1", rf"my (?:new )?({_LASTING}) {IS} (?!\w+ing\b|broken|not\b)"),
    _form(
        "note",
        r"\1",
        rf"(?:my|our) (?:new )?((?:[\w'’-]+ ){{0,3}}?[\w-]+) {IS} (?:called |named |on "
        rf"|at |in |number )?(?-i:[A-Z#$£€\d]|\w*\d)",
    ),
    _form(
        "note",
        "home",
        r"(?:i|we)(?: now| still| no longer)? (?:live|(?:have |['’]ve )?(?:just "
        r"|recently )?(?:moved|relocated)) (?:in|to) (?-i:[A-Z])",
    ),
    _form("note", "home", rf"{_I_AM} (?:now )?(?:based|living) in (?-i:[A-Z])"),
    _form("note", "employer", r"i (?:now |no longer )?work (?:at|for) (?:an? |the |(?-i:[A-Z]))"),
    _form("note", "job", r"i (?:now )?work as "),
    _form(
        "note",
        "job",
        rf"{_I_AM} an? (?!bit|little|lot)(?:\w+ ){{0,2}}(?:\w+(?:ist|ian|eer)|{_JOBS}"
        rf"|nurse|student|chef|pilot)\b",
    ),
    _form("note", "age", rf"{_I_AM} \d+ years old"),
    _form(
        "preference",
        "diet",
        rf"{_I_AM} (?:now |no longer |not )?(?:an? )?(?:vegan|vegetarian|pescatarian)",
    ),
    _form(
        "note",
        "",
        rf"{_I_AM} (?:\w+ )?(?:allergic|diabetic|co?eliac|intolerant|colou?r-?blind|left-handed)",
    ),
    _form(
        "note",
        "",
        r"(?:i|we) have (?:an?|two|three|four|\d) (?:\w+ )?(?:dogs?|cats?|kids|children"
        r"|sons?|daughters?|allergy)\b",
    ),
    _form(
        "preference",
        "",
        r"i (?:really |much |always |usually )?(?:prefer|hate|dislike|love|like"
        r"|can['’]?t stand) (?!it\b|that|this|those|these|the |your?\b|how|what|to$)",
    ),
    _form(
        "preference",
        "",
        r"i (?:always|never|usually|only|don['’]?t|do not) (?:eat|drink|use|take|work"
        r"|fly|drive|book|write|run|travel|schedule)\b",
    ),
]


def kind_and_subject(clause: str) -> tuple[str, str] | None:
    for kind, subject, form in _FORMS:
        if match := form.match(clause):
            return kind, subject_of(match.expand(subject))
    return None


def subject_of(words: str) -> str:
    """The same for "locker" and "locker number"."""
    return "" if stems(words) <= _EVENTS else " ".join(sorted(stems(words) - {"number"}))
