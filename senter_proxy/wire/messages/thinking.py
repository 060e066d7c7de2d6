"""Thinking blocks, whose signatures bind them to everything that was sent before them.

platform.claude.com/docs/en/build-with-claude/preserved-thinking/prefix-checks
"""

from collections.abc import Collection, Mapping
from typing import Any

from senter_proxy.turn import Json

BINDING_BETA = "thinking-binding-controls-2026-08-01"
_KINDS = ("thinking", "redacted_thinking")
_NOTHING_SAID = [{"type": "text", "text": "…"}]  # a message may not be empty


def signatures_in(item: Any) -> list[str]:
    return list(filter(None, map(_signature, _blocks(item))))


def without(item: Json, stale: Collection[str]) -> Json:
    kept = [block for block in _blocks(item) if _signature(block) not in stale]
    return item | {"content": kept or _NOTHING_SAID}


def without_any(item: Json) -> Json:
    """Also those with no signature, as other servers write them."""
    kept = [block for block in _blocks(item) if _kind(block) not in _KINDS]
    return item if len(kept) == len(_blocks(item)) else item | {"content": kept or _NOTHING_SAID}


def is_in_open_loop(messages: list[Any]) -> bool:
    """Whether the request answers tool calls that were made after thinking."""
    for item in reversed(messages):
        if signatures_in(item):
            return True
        has_results = any(_kind(block) == "tool_result" for block in _blocks(item))
        if not isinstance(item, dict) or (item.get("role") == "user" and not has_results):
            break
    return False


def dropping_stale(body: Json, headers: Mapping[str, str]) -> tuple[Json, dict[str, str]] | None:
    """The request, asking the upstream to drop what no longer fits. None where it may not ask."""
    setting = body.get("thinking") or {"type": "adaptive"}
    if _kind(setting) not in ("adaptive", "enabled") or body.get("thread"):
        return None
    binding = {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    betas = [each.strip() for each in headers.get("anthropic-beta", "").split(",")]
    named = ",".join(dict.fromkeys(filter(None, [*betas, BINDING_BETA])))
    return body | {"thinking": setting | binding}, {"anthropic-beta": named}


def _blocks(item: Any) -> list[Any]:
    content = item.get("content") if isinstance(item, dict) else None
    return content if isinstance(content, list) else []


def _kind(block: Any) -> Any:
    return block.get("type") if isinstance(block, dict) else None


def _signature(block: Any) -> str | None:
    if _kind(block) not in _KINDS:
        return None
    signature = block.get("signature") or block.get("data")
    return signature if isinstance(signature, str) else None
