"""Finding lasting facts in the person's own plain statements."""

import re
from dataclasses import dataclass

from senter_proxy.notebook.masking import MASK
from senter_proxy.phrasing import is_question, sentences, stems

LONGEST_FACT = 300
READ = 4000

# Whatever follows one of these in a message is somebody else's text, or a text to work on.
_PASTE_BEGINS = re.compile(
    r"\b(translate|proofread|rewrite|summari[sz]e|fix|edit|check|reply|wrote|writes|says|said|sent"
    r"|e-?mail|message|letter|draft|text|story|review|following|example|this)\b[^.\n:]{0,60}:\s"
    r"|\b(it|he|she|they|ad|e-?mail|letter|post) (says?|reads?|wrote),? (?=i\b|my\b|we\b)"
    r"|\b(pretend|imagine|suppose|role-?play|in character)\b|^\s*(>|from:|dear )",
    re.I | re.M,
)
_QUOTED = re.compile(r'["“][^"”]{25,}["”]')
_BEFORE_A_QUESTION = re.compile(
    r"((?:i|my|we|our)\b[^?]{8,300}?)[,;—] ?(?:so |but )?(?:what|how|can|could|should|ought|do|is|any)\b",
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
    r"|turns out|update|is now|are now|it.s now|i now|wait|sorry|never ?mind|after all|in the end|raising|lowering|back to)\b",
    re.I,
)
_LEAD = re.compile(
    r"(?:(?:hi|hello|hey|oh|ok|okay|so|well|also|and|but|no|sorry|actually|correction|update|fyi|btw"
    r"|by the way|for context|for the record)\b[ ,:;!-]*)*",
    re.I,
)
_CLAUSE = re.compile(r"(?:,? and|,? but|,? so|[,;]) (?=(?:[Ii]|[Mm]y|what|can|please)\b)")

RELATIONS = (
    "wife|husband|partner|(?:girl|boy)?friend|son|daughter|mother|mum|mom|father|dad|sister|brother"
    "|boss|manager|colleague|coworker|assistant|doctor|dentist|landlord|neighbou?r|accountant"
)
_PERSON_NAME = r"(?-i:[A-Z][a-z]+)"
_LASTING = (
    r"name|birthday|anniversary|address|home ?town|job|role|title|pronouns|time ?zone|language"
    r"|favou?rite [a-z ]+|preferred [a-z ]+|blood type|diet|editor|car|bike|laptop|e-?mail"
)
PASSING_THINGS = (
    r"\b(question|problem|issue|error|bug|code|build|test|output|input|result|answer|guess|point"
    r"|function|query|script|file|goal|plan|idea|concern|understanding|request|array|list|value)s?\b"
)
_I_AM = r"i(?: am|['’]?m)"
_IS = r"(?:is|are|has changed to|changed to)(?: now)?"
# Kind, subject (a template over the match; "" when facts of the form add up), and the form.
_FORMS = [
    (kind, subject, re.compile(form, re.I))
    for kind, subject, form in [
        ("note", "name", rf"(?:my name is(?: now)?|call me) {_PERSON_NAME}"),
        ("contact", r"\1 \2", rf"my ({RELATIONS})(?:['’]s name is| is called| is named|,)? ({_PERSON_NAME})\b(?!['’])"),
        ("contact", r"\2 \1", rf"({_PERSON_NAME}) is my (?:new )?({RELATIONS})\b"),
        ("preference", r"\1", rf"my ((?:favou?rite|preferred) [a-z ]+?) {_IS} "),
        ("note", r"\1", rf"my (?:new )?({_LASTING}) {_IS} (?!\w+ing\b|broken|not\b)"),
        ("note", r"\1", rf"(?:my|our) (?:new )?((?:[\w'’-]+ ){{0,3}}?[\w-]+) {_IS} (?:called |named |on |at |in |number )?(?-i:[A-Z#$£€\d]|\w*\d)"),
        ("note", "home", r"(?:i|we)(?: now| still| no longer)? (?:live|(?:have |['’]ve )?(?:just |recently )?moved) (?:in|to) (?-i:[A-Z])"),
        ("note", "home", rf"{_I_AM} (?:now )?(?:based|living) in (?-i:[A-Z])"),
        ("note", "employer", r"i (?:now |no longer )?work (?:at|for) "),
        ("note", "job", r"i (?:now )?work as "),
        ("note", "job", rf"{_I_AM} an? (?!bit|little|lot)(?:\w+ ){{0,2}}(?:\w+(?:er|ist|ian|or|ant|ect)|nurse|student|chef|pilot)\b"),
        ("note", "age", rf"{_I_AM} \d+ years old"),
        ("preference", "diet", rf"{_I_AM} (?:now |no longer |not )?(?:an? )?(?:vegan|vegetarian|pescatarian)"),
        ("note", "", rf"{_I_AM} (?:\w+ )?(?:allergic|diabetic|co?eliac|intolerant|colou?r-?blind|left-handed)"),
        ("note", "", r"(?:i|we) have (?:an?|two|three|four|\d) (?:\w+ )?(?:dogs?|cats?|kids|children|sons?|daughters?|allergy)\b"),
        ("preference", "", r"i (?:really |much |always |usually )?(?:prefer|hate|dislike|love|like|can['’]?t stand) (?!it\b|that|this|those|these|the |your?\b|how|what)"),
        ("preference", "", r"i (?:always|never|usually|only|don['’]?t|do not) (?:eat|drink|use|take|work|fly|drive|book|write|run|travel|schedule)\b"),
    ]
]  # fmt: skip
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
    text = words[:READ]
    if paste := _PASTE_BEGINS.search(text):
        text = text[: paste.start()].rpartition(". ")[0]
    said = sentences(_QUOTED.sub("…", text))
    # "I bank with Marches, should I tell them?" asserts its first half.
    halves = (_BEFORE_A_QUESTION.match(each) if is_question(each) else each for each in said)
    return [each if isinstance(each, str) else each[1] for each in halves if each]


def lasting_statements(words: str) -> list[Statement]:
    """Statements of a known lasting form, and corrections, which count if they match a fact."""
    found = []
    for sentence in own_sentences(words):
        if UNSURE.search(sentence) or MASK in sentence or len(sentence) > LONGEST_FACT:
            continue
        corrects = bool(CORRECTS.search(sentence))
        for clause in map(_tidied, _CLAUSE.split(sentence)):
            statement = (
                None if re.match(rf"\w+ (\w+ )?{PASSING_THINGS}", clause) else _known_form(clause)
            )
            if statement or corrects:
                kind, subject = statement or ("", "")
                found.append(Statement(clause, kind, subject, corrects))
    return found


def taught(text: str, kind: str | None = None, corrects: bool = False) -> Statement:
    """Anything that the person or the upstream asks to have remembered."""
    clause = _tidied(text)
    named = _ANY_SUBJECT.match(clause)
    # "My car is red" and "my car is a Fiat" can both hold, but a locker has one number.
    has_value = named and re.search(r"\d|(?<=\w )[A-Z]", clause[named.end() - 3 :])
    own_kind, subject = _known_form(clause) or (
        "preference" if re.match(r"i \w+", clause, re.I) else "note",
        _subject(named[1]) if named and has_value else "",
    )
    return Statement(clause, kind or own_kind, subject, corrects or bool(CORRECTS.search(text)))


def people_named(words: str) -> dict[str, str]:
    """Names that stand where a person's would, each with its sentence."""
    return {
        name: sentence
        for sentence in own_sentences(words)
        for found in _MENTION.finditer(sentence)
        if stems(name := found[1] or found[2]) and len(sentence) <= LONGEST_FACT
    }


def _tidied(clause: str) -> str:
    return _LEAD.sub("", clause.strip(), count=1).rstrip(" .!,")


def _known_form(clause: str) -> tuple[str, str] | None:
    for kind, subject, form in _FORMS:
        if match := form.match(clause):
            return kind, _subject(match.expand(subject))
    return None


def _subject(words: str) -> str:
    """The same for "locker" and "locker number"."""
    return " ".join(sorted(stems(words) - {"number"}))
