"""Cutting and tidying what people write."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

LONGEST_CACHED = 2000  # characters
# Marks inside a number ("1,250", "0.5", "9:30") carry meaning, so they stay.
_PUNCTUATION = re.compile(
    r"(?<!\d)[.,:]|[.,:](?!\d)|[!?;…¡¿。、，！？।،؟~]|(?<=[a-z])-(?=[a-z])|[–—]"
)
_SMILES = re.compile(
    r"[:;]-?[)d](?!\w)|<3(?!\d)|[🙂😊😀😃😄😁☺🙏👋👍🎉❤♥\ufe0f\U0001f3fb-\U0001f3ff]"
)
_APOSTROPHES = re.compile(r"['’]")
_CODE_BLOCK = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```|\Z)", re.DOTALL | re.MULTILINE)
SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\b(?:Mr|Ms|Dr|St|vs)\.)(?<!\bMrs\.)\s+|(?<=[。！？])|\n"
)
WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")
_STEMMER = Stemmer.Stemmer("english")
_COMMON = """a about after again all also am an and any are as at be been before being but by can
cant could did didnt do does doesnt doing dont for from had has have having he her here hers him
his how i id if ill im in into is isnt it its ive just let lets me more most much my no not now of
off oh ok okay on once one or our ours out over please really s she should so some such than that
thats the their them then there theres these they this those to too up us very was wasnt we were
weve what whats when whens where wheres which while who whom whos whose why will with wont would
yes you your youre youve"""
COMMON_WORDS = frozenset(_COMMON.split())
_ALSO_FOREIGN = frozenset(("a", "am", "an", "as", "do", "in", "me", "no", "on", "s", "so", "was"))


@lru_cache(maxsize=256)  # each stage asks again
def normalise(text: str) -> str:
    """The form that intent patterns see: lower case, no punctuation, apostrophes or smileys."""
    text = _APOSTROPHES.sub("", _SMILES.sub(" ", unicodedata.normalize("NFC", text.lower())))
    return " ".join(_PUNCTUATION.sub(" ", text).split())


def sentences(text: str) -> list[str]:
    """The sentences and list items of a text's prose, without its code blocks."""
    pieces = SENTENCE_END.split(_CODE_BLOCK.sub("", text))
    trimmed = (piece.strip(" \t\r-*#>•_") for piece in pieces)
    return [piece for piece in trimmed if any(map(str.isalpha, piece))]


def is_question(sentence: str) -> bool:
    return sentence.rstrip(" \"')*_”").endswith(("?", "？", "؟"))


def edges(text: str, length: int) -> str:
    """That many characters from each end of a long text, where a request usually stands."""
    return text if len(text) <= 2 * length else f"{text[:length]}\n{text[-length:]}"


def excerpt(text: str, length: int) -> str:
    """The start of a text on one line, in at most `length` characters."""
    line = " ".join(text[: length * 2].split())
    if len(line) <= length and len(text) <= length * 2:
        return line
    return line[: length - 1].rsplit(" ", 1)[0] + "…"


def well_formed(text: str) -> str:
    """JSON may hold half a surrogate pair, which no hash, store or tokenizer accepts."""
    return (
        text
        if text.isascii()
        else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )


def content_words(text: str) -> list[str]:
    """The words that say what a text is about, in lower case and in order."""
    words = (word.replace("’", "'") for word in WORD.findall(text.lower()))
    return [word.removesuffix("'s") for word in words if word.replace("'", "") not in COMMON_WORDS]


def stems(text: str) -> frozenset[str]:
    return (_stems if len(text) > LONGEST_CACHED else _cached_stems)(text)


def _stems(text: str) -> frozenset[str]:
    return frozenset(_STEMMER.stemWords(content_words(text)))


_cached_stems = lru_cache(maxsize=2048)(_stems)


def every_stem(text: str) -> list[str]:
    """In order, the commonest words too, with any number as 0."""
    words = WORD.findall(text.lower().replace("'", "").replace("’", ""))
    found: list[str] = _STEMMER.stemWords(["0" if word[0].isdigit() else word for word in words])
    return found


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def is_foreign(text: str) -> bool:
    """Several words, or a script with no spaces, and none of English's commonest among them."""
    words = WORD.findall(text[:400].lower().replace("'", "").replace("’", ""))
    unspaced = sum(c.isalpha() and ord(c) > 0x2E7F for c in text[:400]) > 3
    return (len(words) >= 5 or unspaced) and (COMMON_WORDS - _ALSO_FOREIGN).isdisjoint(words)
