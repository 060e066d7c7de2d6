"""Questions put to the local LLM. Each prompt is fixed up to its last message, to stay cached."""

from collections.abc import Mapping

from senter_proxy.failure import Unavailable
from senter_proxy.models.local_llm.llm import LocalLLM

_INTENT_TASK = (
    "Label the message with one word. Use other unless the whole message is only that one thing."
)
INTENT_EXAMPLES = {
    "morning, how are things": "greeting",
    "thanks, now fix the tests": "other",
    "that was a big help": "thanks",
    "i have to run": "goodbye",
    "got the time?": "time",
    "which day is today": "date",
    "twelve squared": "calculate",
    "3 cups in ml": "convert",
    "will it rain": "weather",
    "look up ferry times online": "search",
    "draw a fox": "image",
    "make a clip of waves": "video",
    "compose a jingle": "music",
    "read that aloud": "speech",
    "what did i say about rent": "recall",
    "note that i am vegan": "remember",
    "erase my address": "forget",
    "go on": "other",
}
_DIFFICULTY_TASK = (
    "Label the question with one word: simple if it asks for one well-known fact that never "
    "changes, otherwise hard."
)
_DIFFICULTY_EXAMPLES = {
    "Which database suits a ledger?": "hard",
    "What is the capital of Peru?": "simple",
    "Who won the election?": "hard",
    "How many legs has a spider?": "simple",
}


async def intent_of(words: str, llm: LocalLLM | None) -> str | None:
    return await _ask(llm, _INTENT_TASK, INTENT_EXAMPLES, words)


async def is_simple(words: str, llm: LocalLLM | None) -> bool:
    return await _ask(llm, _DIFFICULTY_TASK, _DIFFICULTY_EXAMPLES, words) == "simple"


async def _ask(
    llm: LocalLLM | None, task: str, examples: Mapping[str, str], words: str
) -> str | None:
    if llm is None or not llm.ready:
        return None
    shown = "".join(f"\n{example} => {label}" for example, label in examples.items())
    messages = [{"role": "system", "content": task + shown}, {"role": "user", "content": words}]
    try:
        return await llm.label(messages, sorted(set(examples.values())))
    except Unavailable:
        return None  # the turn stays unsure, and escalates
