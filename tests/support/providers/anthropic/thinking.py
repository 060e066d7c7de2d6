"""Preserved thinking.

https://platform.claude.com/docs/en/build-with-claude/preserved-thinking/prefix-checks, and
fix-bound-to-a-different-conversation beside it:

- A block is bound to `system`, `tools` and all content before it, but not to cache marks, key
  order, other parameters or a deferred tool. The order of tools is free (anthropics/skills,
  claude-api/shared/preserved-thinking-migration.md).
- Thinking is not part of that content. Each block but the first must follow the block that it was
  made after: the oldest or the newest may be left out, and none in between.
- The docs ask for the thinking of an open tool loop. They name no error, so none is given here.
- A string is taken to equal one text block. The SDK calls it a shorthand; those pages are silent.
"""

from ..shared.answers import Refusal
from ..shared.prompt import parts_of, without
from ..shared.signatures import canonical, chained, digest, seal, unseal
from .rules import BINDING_BETA

THINKING = ("thinking", "redacted_thinking")


class Binding:
    """Walks a request, and then signs what is generated after it."""

    def __init__(self, body, betas, checks_prefix, enforced):
        self._model, self._betas, self._checks_prefix = body["model"], betas, checks_prefix
        setting = (body.get("thinking") or {}).get("block_binding") or {}
        self._behavior = setting.get("prefix_mismatch_behavior") or ("error" if enforced else None)
        if self._behavior not in (None, "error", "drop_block"):
            raise Refusal("prefix_mismatch_behavior: Input should be 'error' or 'drop_block'")
        tools = [tool for tool in body.get("tools") or () if not tool.get("defer_loading")]
        system = parts_of(body.get("system"))
        self._head = digest(canonical([sorted(map(content, tools)), list(map(content, system))]))
        self._history, self._previous = "", None
        self.transformations = []
        self.sizes = {}  # (message, block) -> the tokens of each thinking block that is read
        self._walk(body["messages"])

    def _walk(self, messages):
        joined, before = -1, None
        for index, message in enumerate(messages):
            role = message["role"]
            if role not in (before, "system"):  # an error counts neighbours of one role as one
                joined, before = joined + 1, role
            opening = role + message.get("clear_at", "")
            for number, block in enumerate(parts_of(message["content"])):
                if block["type"] in THINKING:
                    self._check(block, index, number, f"messages.{joined}.content.{number}")
                elif block["type"] == "compaction" and block.get("signature"):
                    self._resume(block, first=index == number == 0)
                else:
                    self._history = chained(self._history + opening, content(block))
                    opening = ""

    def _check(self, block, index, number, where):
        signature = block.get("signature", block.get("data"))
        invalid = f"{where}: Invalid `signature` in `thinking` block"
        facts = unseal(signature)
        if not facts or len(facts) != 6:
            raise Refusal(invalid)
        identity, model, prefix, previous, text, size = facts
        if block["type"] == "thinking" and digest(block["thinking"]) != text:
            raise Refusal(
                f"{where}: `thinking` or `redacted_thinking` blocks in the latest assistant "
                "message cannot be modified. These blocks must remain as they were in the "
                "original response."
            )
        path = f"messages.{index}.content.{number}"
        if model != self._model:  # some real pairs of models do read each other's blocks
            self._report("thinking_dropped", path, "model_binding_mismatch")
            return
        bound = prefix == self._head + self._history and self._previous in (None, previous)
        if self._checks_prefix and not bound:
            if self._behavior == "error":
                raise Refusal(f"{invalid}. {self._advice()}")
            if self._behavior == "drop_block":
                self._report("thinking_dropped", path, "prefix_binding_mismatch")
                return
            self._report("thinking_mismatch_allowed", path, "prefix_binding_mismatch")
        self._previous, self.sizes[index, number] = identity, size

    def _advice(self):
        advice = (
            "The block is bound to a different conversation. Remove the block, or set "
            '`thinking.block_binding.prefix_mismatch_behavior` to "drop_block".'
        )
        if BINDING_BETA in self._betas:
            return advice
        header = f"the `{BINDING_BETA}` value in the `anthropic-beta` header"
        return f"{advice} That setting requires {header}."

    def _report(self, kind, path, reason):
        self.transformations.append({"type": kind, "path": path, "reason": reason})

    def _resume(self, block, first):
        """The provider's own summary stands for what it replaced: compaction-thinking-blocks."""
        facts = unseal(block["signature"])
        if not first or not facts or facts[0] != digest(block["content"]):
            # The wording is not confirmed.
            raise Refusal("A `compaction` block must come first in `messages`, unchanged.")
        self._history = facts[1]

    def thinking_block(self, identity, shown, size):
        prefix = self._head + self._history
        signature = seal(identity, self._model, prefix, self._previous, digest(shown), size)
        return {"type": "thinking", "thinking": shown, "signature": signature}

    def compaction_block(self, summary):
        signature = seal(digest(summary), self._history)
        return {"type": "compaction", "content": summary, "signature": signature}


def content(block):
    """What the model reads of a block, as one string."""
    if len(block) == 2 and block.get("type") == "text":
        return block["text"]
    block = {name: value for name, value in block.items() if value is not None}
    block.pop("cache_control", None)
    if block.get("type") == "text" and len(block) == 2:
        return block["text"]
    if block.get("type") == "tool_result":
        parts = [content(part) for part in parts_of(block.get("content"))]
        return "\0".join([canonical(without(block, "content")), *parts])
    return canonical(block)
