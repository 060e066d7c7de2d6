"""OpenAI's chat completions. Wordings are recalled, unless a comment gives a source."""

from ..shared.answers import Refusal
from ..shared.chat import TOOL_NAME, ChatProvider, tool_names, unpaired
from ..shared.prompt import parts_of
from .models import OpenAIModel

# openai-python 3.76, types/chat/completion_create_params.py
FIELDS = """messages model audio frequency_penalty function_call functions logit_bias logprobs
    max_completion_tokens max_tokens metadata modalities moderation n parallel_tool_calls prediction
    presence_penalty prompt_cache_key prompt_cache_options prompt_cache_retention reasoning_effort
    response_format safety_identifier seed service_tier stop store stream stream_options temperature
    tool_choice tools top_logprobs top_p user verbosity web_search_options"""
PARTS = ("text", "image_url", "input_audio", "refusal", "file")


class OpenAIChat(OpenAIModel, ChatProvider):
    def check(self, body):
        self.check_fields(body, FIELDS.split())
        if self.thinking and "max_tokens" in body:
            raise Refusal(
                "Unsupported parameter: 'max_tokens' is not supported with this model. "
                "Use 'max_completion_tokens' instead.",
                param="max_tokens",
                code="unsupported_parameter",
            )
        if body.get("stream_options") and not body.get("stream"):
            message = "The 'stream_options' parameter is only allowed when 'stream' is enabled."
            raise Refusal(message, param="stream_options")
        _check_tools(body)
        for index, message in enumerate(body["messages"]):
            _check_message(message, f"messages[{index}]")
        check_pairing(body["messages"])

    def check_size(self, size, limit):
        if limit and limit > self.max_output:
            raise Refusal(
                f"max_tokens is too large: {limit}. This model supports at most "
                f"{self.max_output} completion tokens, whereas you provided {limit}.",
                param="max_tokens",
                code="invalid_value",
            )
        if size > self.window:
            # Both as users quote them; the older in github.com/chathub-dev/chathub/issues/126.
            opening = (
                f"Input tokens exceed the configured limit of {self.window} tokens. Your"
                if self.thinking
                else f"This model's maximum context length is {self.window} tokens. However, your"
            )
            raise Refusal(
                f"{opening} messages resulted in {size} tokens. "
                "Please reduce the length of the messages.",
                param="messages",
                code="context_length_exceeded",
            )

    def message(self, says):
        return super().message(says) | {"refusal": None, "annotations": []}

    def usage(self, charge):
        usage = super().usage(charge)
        if self.breakpoints:
            usage["prompt_tokens_details"]["cache_write_tokens"] = charge.written
        return usage | {"completion_tokens_details": {"reasoning_tokens": charge.reasoning}}


def _check_tools(body):
    names = tool_names(body)
    for name in ("tool_choice", "parallel_tool_calls"):
        if name in body and not names:
            message = f"'{name}' is only allowed when 'tools' are specified."
            raise Refusal(f"Invalid value for '{name}': {message}", param=name)
    if len(names) > 128:
        raise Refusal(
            "Invalid 'tools': array too long. Expected an array with maximum length 128, "
            f"but got an array with length {len(names)} instead.",
            param="tools",
            code="array_above_max_length",
        )
    for index, name in enumerate(names):
        if not TOOL_NAME.fullmatch(name):
            where = f"tools[{index}].function.name"
            raise Refusal(f"Invalid '{where}': string does not match pattern.", param=where)


def _check_message(message, where):
    calls = message.get("tool_calls")
    if calls == []:
        raise Refusal(f"Invalid '{where}.tool_calls': empty array.", code="empty_array")
    if message.get("content") is None and not calls:
        text = "Invalid value for 'content': expected a string, got null."
        raise Refusal(text, param=f"{where}.content")
    for part in parts_of(message.get("content")):
        if part["type"] not in PARTS:
            raise Refusal(f"Invalid value: '{part['type']}'.", param=f"{where}.content")
    for number, call in enumerate(calls or ()):
        if len(call["id"]) > 40:
            raise Refusal(
                f"Invalid '{where}.tool_calls[{number}].id': string too long. Expected a string "
                f"with maximum length 40, but got a string with length {len(call['id'])} instead.",
                code="string_above_max_length",
            )


def check_pairing(messages):
    if not (fault := unpaired(messages)):
        return
    index, waiting = fault
    raise Refusal(
        "An assistant message with 'tool_calls' must be followed by tool messages responding to "
        "each 'tool_call_id'. The following tool_call_ids did not have response messages: "
        + ", ".join(waiting)
        if waiting
        else "Invalid parameter: messages with role 'tool' must be a response to a preceeding "
        "message with 'tool_calls'.",
        param=f"messages.[{index}].role",
    )
