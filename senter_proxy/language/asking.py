"""The sentences of a message that ask for something, by their form."""

import re

from senter_proxy.language import lexicon
from senter_proxy.language.text import is_question, sentences

REFERS_BACK = re.compile(
    r"""\b(?:
        (?:i|we|you)(?:['’]ve|\ have|\ had)?\ (?:\w+\ )?
            (?:said|told|mentioned|discussed|decided|agreed|suggested|recommended|proposed|pitched
            |listed|wrote|gave|talked\ about|settled\ on)
      | did\ (?:i|we|you)\ (?:say|tell|mention|discuss|decide|agree|suggest|recommend|talk)
      | remind\ me\ (?:what|of|where|when|who|which|how) | (?:do|can)\ you\ (?:remember|recall)
      | (?:previous|earlier|last|other)\ (?:conversation|chat|session|discussion)
      | as\ (?:discussed|agreed|before)
    )\b""",
    re.I | re.VERBOSE,
)
_COMMANDS = """add apply build calculate change check combine compare continue convert create cut
delete describe draft edit expand explain find finish fix generate give implement include list make
map merge move name plan print put redo refactor remind remove rename repeat replace revert revise
rewrite run send set shorten show suggest summari[sz]e tell test translate turn update use write"""
_ASKS = re.compile(
    rf"{lexicon.BEFORE_A_FOLLOW_UP}"
    rf"(?:what|when|where|who|which|why|how|{'|'.join(_COMMANDS.split())})\b(?!.*!$)",
    re.I,
)
# Any verb can give an order: "Email the caterer.", "Let's take the second."
_ORDERS = re.compile(
    r"(let['’]?s (go with|use|take|pick|book)|(?!(love|loved|and|but|all|in|on|at|for"
    r"|with|keep|enjoy|from|to)\b)"
    r"[a-z]+(?<!ing)(?<!ed)(?<![^s]s) (the|my|our))\b[^!]*$",
    re.I,
)
_ABOUT_THE_LISTENER = re.compile(r"\b(you|your|ya|yours|y['’]all)\b", re.I)
_RHETORICAL = re.compile(
    r"\bhuh\?|^\W*(what|how)(['’]s| is| has)( been)? (up|new|it|everything|life)\b", re.I
)


def asking_sentences(text: str) -> list[str]:
    return list(filter(_asks, sentences(text)))


def _asks(sentence: str) -> bool:
    if lexicon.ASKS_POLITELY.search(sentence):
        return True
    if _RHETORICAL.search(sentence):
        return False
    is_about_us = REFERS_BACK.search(sentence) or lexicon.FIRST_PERSON_POSSESSIVE.search(sentence)
    if _ABOUT_THE_LISTENER.search(sentence) and not is_about_us:
        return False  # "How about you?" is answered from nobody's notes
    return is_question(sentence) or bool(_ASKS.match(sentence) or _ORDERS.match(sentence))
