"""The shape that Anthropic demands of a request.

Fields: anthropic-sdk-python 2.25, types/. Wordings: those about prefill, forced tools and the
thinking type are from https://platform.claude.com/docs/en/api/errors; the rest are recalled.
"""

import re

from ..shared.answers import Refusal
from ..shared.prompt import parts_of

BINDING_BETA = "thinking-binding-controls-2026-08-01"
THREADS_BETA = "message-threads-2026-08-12"
COMPACTION_BETA = "compact-2026-09-04"
CLEAR_AT_BETA = "mid-conversation-system-clear-at-2026-08-21"
# The first: docs, build-with-claude/effort-per-message. The second is what Claude Code sends.
EFFORT_BETAS = {"mid-conversation-output-config-2026-07-01", "per-turn-control-2026-07-01"}
INLINE_TOOLS_BETA = "inline-tools-2026-09-15"

FIELDS = """model max_tokens messages cache_control container diagnostics inference_geo metadata
    output_config service_tier speed stop_sequences stream system thinking tool_choice tools
    temperature top_p top_k"""
BETA_FIELDS = {
    "thread": THREADS_BETA,
    "compaction": COMPACTION_BETA,
    "context_management": "context-management-2025-06-27",  # accepted, but edits nothing here
}
TOOL_FIELDS = """name description input_schema type cache_control strict defer_loading
    allowed_callers eager_input_streaming input_examples"""
BLOCK_FIELDS = {
    "text": ("text", "citations", "cache_control"),
    "tool_use": ("id", "name", "input", "caller", "toolset_name", "cache_control"),
    "tool_result": (
        "tool_use_id",
        "content",
        "is_error",
        "status",
        "toolset_name",
        "cache_control",
    ),
    "thinking": ("thinking", "signature"),
    "redacted_thinking": ("data",),
}
OTHER_BLOCKS = re.compile(
    r"image|document|search_result|compaction|container_upload|tool_(addition|removal)"
    r"|\w+_tool_(use|result)"
)
NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")


def check_fields(body, betas):
    for name in ("model", "max_tokens", "messages"):
        if name not in body:
            raise Refusal(f"{name}: Field required")
    _only(body, FIELDS.split() + [name for name, beta in BETA_FIELDS.items() if beta in betas])
    thinking = body.get("thinking") or {}
    kind = thinking.get("type")
    if BINDING_BETA not in betas or kind not in ("adaptive", "enabled"):
        _only(thinking, set(thinking) - {"block_binding"}, f"thinking.{kind}.")


def check_settings(body, thinking_types, current):
    """`current` models also fix their sampling, and cannot be forced to call a tool."""
    thinking = body.get("thinking")
    if thinking and thinking["type"] not in thinking_types:
        if thinking["type"] == "adaptive":
            raise Refusal("adaptive thinking is not supported on this model")
        message = f'"thinking.type.{thinking["type"]}" is not supported for this model.'
        if thinking["type"] != "between_tools":
            message += (
                ' Use "thinking.type.adaptive" and "output_config.effort" to control thinking'
                " behavior."
            )
        raise Refusal(message)
    if current and (body.get("tool_choice") or {}).get("type") in ("any", "tool"):
        raise Refusal('tool_choice: type "tool" and "any" are not supported for this model.')
    if current and body.get("temperature", 1) != 1:
        raise Refusal("`temperature` is deprecated for this model.")


def check_tools(tools):
    for index, tool in enumerate(tools):
        if tool.get("type") in (None, "custom"):
            where = f"tools.{index}.custom."
            _only(tool, TOOL_FIELDS.split(), where)
            if "input_schema" not in tool:
                raise Refusal(f"{where}input_schema: Field required")
            if not NAME.fullmatch(tool["name"]):
                raise Refusal(f"{where}name: String should match pattern '^{NAME.pattern}$'")
        elif tool["type"] == "function":
            raise Refusal(f"tools.{index}: Input tag 'function' does not match any expected tag")
    names = [tool["name"] for tool in tools if "name" in tool]
    if len(set(names)) < len(names):
        raise Refusal("tools: Tool names must be unique.")


def check_messages(body, betas, system_messages, prefill):
    messages = body["messages"]
    if not messages:
        raise Refusal("messages: at least one message is required")
    for index, block in enumerate(parts_of(body.get("system"))):
        _check_block(block, f"system.{index}", betas)
    for index, message in enumerate(messages):
        role, where = message["role"], f"messages.{index}"
        if role not in ("user", "assistant") and not (role == "system" and system_messages):
            raise Refusal(f'messages: Unexpected role "{role}".')
        clears = role == "system" and CLEAR_AT_BETA in betas
        sets_effort = role == "system" and "output_config" in message and bool(EFFORT_BETAS & betas)
        more = ["clear_at"] * clears + ["output_config"] * sets_effort
        _only(message, ["role", "content", *more], where + ".")
        may_be_empty = sets_effort or (role == "assistant" and index == len(messages) - 1)
        if not message["content"] and not may_be_empty:
            raise Refusal(
                f"{where}: all messages must have non-empty content except for the optional "
                "final assistant message"
            )
        for number, block in enumerate(parts_of(message["content"])):
            _check_block(block, f"{where}.content.{number}", betas)
    turns = _turns(messages)
    _check_system_messages([role for _, role, _ in turns])
    _check_pairing([turn for turn in turns if turn[1] != "system"])
    if messages[-1]["role"] == "assistant" and not prefill and not body.get("compaction"):
        raise Refusal(
            "This model does not support assistant message prefill. "
            "The conversation must end with a user message."
        )


def _only(fields, known, where=""):
    for name in fields:
        if name not in known:
            raise Refusal(f"{where}{name}: Extra inputs are not permitted")


def _check_block(block, where, betas):
    kind = block["type"]
    changes_tools = kind in ("tool_addition", "tool_removal")
    if kind in BLOCK_FIELDS:
        _only(block, ("type", *BLOCK_FIELDS[kind]), f"{where}.{kind}.")
    elif not OTHER_BLOCKS.fullmatch(kind) or (changes_tools and INLINE_TOOLS_BETA not in betas):
        raise Refusal(f"{where}: Input tag '{kind}' does not match any expected tag")
    if kind == "text" and not block["text"]:
        raise Refusal(f"{where}: text content blocks must be non-empty")
    if kind == "text" and block["text"].isspace():
        raise Refusal(f"{where}: text content blocks must contain non-whitespace text")
    if kind == "tool_use" and not NAME.fullmatch(block["id"]):
        raise Refusal(f"{where}.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'")
    if kind == "tool_use" and not isinstance(block["input"], dict):
        raise Refusal(f"{where}.tool_use.input: Input should be a valid dictionary")
    if kind == "tool_result" and isinstance(block.get("content"), list):
        for number, part in enumerate(block["content"]):
            if part["type"] == "text":
                _check_block(part, f"{where}.content.{number}", betas)


def _turns(messages):
    """(index, role, blocks), with neighbours of one role joined, as the API joins them."""
    turns = []
    for index, message in enumerate(messages):
        if message["role"] == "system" and not message["content"]:
            continue  # it only sets the effort, and may stand anywhere
        if not turns or turns[-1][1] != message["role"]:
            turns.append((index, message["role"], []))
        turns[-1][2].extend(parts_of(message["content"]))
    return turns


def _check_system_messages(roles):
    """The rule, not its wording: docs, preserved-thinking/change-tools-or-instructions."""
    for before, role, after in zip([None, *roles], roles, [*roles[1:], None], strict=False):
        if role == "system" and (before != "user" or after == "user"):
            raise Refusal(
                "messages: role 'system' must follow a 'user' message, and either precede an "
                "'assistant' message or end the array"
            )


def _check_pairing(turns):
    waiting, caller, used = [], None, set()
    for index, role, blocks in turns:
        leading = True
        for number, block in enumerate(blocks):
            leading = leading and block["type"] == "tool_result"
            if block["type"] != "tool_result":
                continue
            if role != "user" or block["tool_use_id"] not in waiting:
                raise Refusal(
                    f"messages.{index}.content.{number}: unexpected `tool_use_id` found in "
                    f"`tool_result` blocks: {block['tool_use_id']}. Each `tool_result` block must "
                    "have a corresponding `tool_use` block in the previous message."
                )
            if leading:  # a result that comes after text does not count
                waiting.remove(block["tool_use_id"])
        if waiting:
            break
        caller, waiting = index, [block["id"] for block in blocks if block["type"] == "tool_use"]
        if used & set(waiting) or len(set(waiting)) < len(waiting):
            raise Refusal(f"messages.{index}: `tool_use` ids must be unique")
        used.update(waiting)
    if waiting:
        raise Refusal(
            f"messages.{caller}: `tool_use` ids were found without `tool_result` blocks "
            f"immediately after: {', '.join(waiting)}. Each `tool_use` block must have a "
            "corresponding `tool_result` block in the next message."
        )
