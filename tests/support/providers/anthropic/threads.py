"""History that Anthropic holds: https://platform.claude.com/docs/en/build-with-claude/message-threads.

Statuses and error codes are from that page, which gives no wordings. Unlike the real one, this
forgets every mark on a stored message.
"""

from dataclasses import dataclass

from ..shared.answers import Refusal
from ..shared.prompt import parts_of, without

LIFETIME = 300
FIXED = ("model", "tool_choice", "thinking", "context_management", "output_config", "cache_control")


@dataclass
class _Held:
    body: dict
    betas: set
    expires: float
    continued: bool = False


class Threads:
    def __init__(self):
        self._held = {}

    def whole(self, body, key, betas, now):
        """The request as it would be with no thread."""
        thread = body.get("thread")
        if thread and body.get("compaction"):
            raise _refusal("compaction is not supported", "thread_unsupported_request")
        if not thread or thread["type"] == "create":
            return body
        if "system" in body or "tools" in body:
            raise Refusal("thread: `system` and `tools` belong to the create request.")
        held = self._held.get((key, thread["previous_message_id"]))
        if not held or held.expires <= now:
            raise _refusal("no such thread", "thread_not_found", 404)
        if held.continued:
            raise _refusal("this message was already continued", "thread_already_continued")
        changed = [name for name in FIXED if body.get(name) != held.body.get(name)]
        if changed := changed + ["anthropic-beta"] * (betas != held.betas):
            raise _refusal(f"{', '.join(changed)} changed", "thread_fingerprint_mismatch")
        kept = {name: held.body[name] for name in ("system", "tools") if name in held.body}
        return body | kept | {"messages": held.body["messages"] + body["messages"]}

    def hold(self, whole, key, betas, message, now):
        if previous := whole["thread"].get("previous_message_id"):
            held = self._held[key, previous]
            held.continued, held.body = True, {}
        reply = {"role": "assistant", "content": message["content"]}
        messages = [_unmarked(each) for each in [*whole["messages"], reply]]
        self._held[key, message["id"]] = _Held(
            whole | {"messages": messages}, betas, now + LIFETIME
        )


def _unmarked(message):
    blocks = parts_of(message["content"])
    return message | {"content": [without(block, "cache_control") for block in blocks]}


def _refusal(message, code, status=400):
    return Refusal(f"thread: {message}.", status, details={"error_code": code})
