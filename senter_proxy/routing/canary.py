"""Which conversations canary mode acts on."""

from senter_proxy.notebook.content.history import digest
from senter_proxy.policy.schema import Canary
from senter_proxy.turn import Turn


def includes(turn: Turn, canary: Canary) -> bool:
    """The same on every turn, replica and restart. Raising the share only adds conversations."""
    if turn.continues and turn.partial and not turn.conversation_id:
        return False  # its opening is out of sight
    conversation = digest(turn.owner_key, turn.conversation_id or turn.spoken[0].words)
    return int(conversation[:8], 16) / 16**8 < canary.share
