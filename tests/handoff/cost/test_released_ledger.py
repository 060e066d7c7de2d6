import json
from pathlib import Path

from senter_proxy.handoff import tools
from senter_proxy.handoff.cost.ledger import Ledger
from senter_proxy.handoff.layout import Layout
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.turn import Inbound
from senter_proxy.wire.formats import format_of, read_turn

# A request, with the ledger that the first release stored for it and the body that it sent.
SAMPLE = json.loads(Path(__file__).with_name("first_release_ledger.json").read_text())


def test_the_first_releases_checkpoint_note_and_tools_are_sent_as_they_were(settings):
    ledger = Ledger.model_validate_json(json.dumps(SAMPLE["ledger"]))
    turn = read_turn(Inbound(json.dumps(SAMPLE["request"]).encode(), {}, 0.0), settings)
    assert ledger.sent_checkpoint and ledger.notes and ledger.has_tools
    offered = (format_of(turn.inbound).as_tool(tools.SEARCH.function),)
    layout = Layout(turn, TokenCounter()).with_edits(ledger, ledger.sent_checkpoint, offered)
    assert layout.body() == SAMPLE["sent"]
