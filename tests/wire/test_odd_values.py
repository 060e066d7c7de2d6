"""Values of the wrong type, as fuzzing found them."""

import json

import pytest

from senter_proxy.wire.formats import FORMATS
from senter_proxy.wire.responses import response_ids

TEXT = [{"type": "text", "text": "Hi."}]
BODIES = {
    "chat": {"choices": [{"message": {"content": "Hi."}}]},
    "responses": {"output": [{"role": "assistant", "content": TEXT}]},
    "messages": {"content": TEXT},
    "ollama": {"message": {"content": "Hi."}, "done": True},
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("count", [10**400, -1, float("inf")], ids=range(3))
def test_a_reply_keeps_its_text_and_loses_what_cannot_be_stored(name, count):
    used = {"prompt_tokens": count, "input_tokens": count, "output_tokens": 1}
    body = BODIES[name] | {"id": ["x"], "model": "\ud83c", "usage": used}
    body |= {"prompt_eval_count": count}
    reply = FORMATS[name].read_reply(json.dumps(body).encode(), False)
    assert (reply.text, reply.id, reply.model, reply.usage) == ("Hi.", None, "\ufffd", None)


def test_an_id_that_holds_something_else_is_unknown():
    held = response_ids._packed({"salt": "0", "text": "Hi.", "input": -1})
    with pytest.raises(response_ids.UnknownId):
        response_ids.repaired({"previous_response_id": response_ids.RESPONSE + held})
