"""Knowing a client's background task by what it is: a program's template around a quoted chat."""

import re

from senter_proxy.language.text import edges
from senter_proxy.models.heads import load_heads
from senter_proxy.turn import Message, Turn, once_per_message

# Probabilities. A person's message that is taken for a task is not stored, so they are high.
AROUND_A_CHAT = 0.7
WITHOUT_A_CHAT = 0.97  # it may quote one message, with nothing to mark it
SHORTEST = 80  # characters
LONGEST_PROMPT = 2000  # a longer system prompt describes an assistant, and not one task
EDGE = 10_000  # characters searched at each end
BEFORE, AFTER = 700, 300  # read on each side of the chat
FRAME = BEFORE + AFTER + 20

_SPEAKER = r"(?:user|human|assistant|ai|bot|model)"
_QUOTED_TURN = re.compile(
    rf"(?:^|(?<=[>\"]))[ \t>*#\[-]{{0,6}}{_SPEAKER}(?:\]|\**:).*"
    rf"|<{_SPEAKER}>.*"
    rf"|role\W{{1,5}}{_SPEAKER}\b.*"
    r"|</?(?:chat|conversation|history|messages|transcript)\w{0,9}>",
    re.I | re.M,
)


def is_background_task(turn: Turn) -> bool:
    is_alone = not turn.history and turn.latest.role == "user"
    if not is_alone or len(turn.instructions) > LONGEST_PROMPT:
        return False
    return _is_template(turn.latest, turn.instructions)


@once_per_message
def _is_template(message: Message, instructions: str) -> bool:
    text = f"{instructions}\n{edges(message.words, EDGE)}".strip()
    if len(text) < SHORTEST:
        return False
    frame, quotes_a_chat = frame_of(text)
    odds = load_heads().task.probabilities(frame)["program"]
    return odds >= (AROUND_A_CHAT if quotes_a_chat else WITHOUT_A_CHAT)


def frame_of(text: str) -> tuple[str, bool]:
    """What stands around the chat that a text quotes, and whether it quotes one."""
    turns = list(_QUOTED_TURN.finditer(text))
    if not turns:
        return f"{text[:BEFORE]} {text[BEFORE:][-AFTER:]}", False
    before, after = text[: turns[0].start()], text[turns[-1].end() :]
    return f"{before[:BEFORE]} QUOTED_CHAT {after[-AFTER:]}", True
