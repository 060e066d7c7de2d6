"""What OpenAI demands of the items in a Responses request, and the items that it stores.

Wordings are recalled, unless a comment gives a source.
"""

from ..shared.answers import Refusal
from ..shared.signatures import unseal

# openai-python 3.76, types/responses/response_input_item_param.py. Other items pass unchecked.
FIELDS = {
    "message": ("role", "content", "phase"),
    "function_call": ("call_id", "name", "arguments", "namespace", "caller"),
    "function_call_output": ("call_id", "output", "name", "namespace", "caller"),
    "reasoning": ("summary", "content", "encrypted_content"),
}
PREFIXES = {"message": "msg", "function_call": "fc", "reasoning": "rs"}
CALLS = ("function_call", "custom_tool_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output")


def kind_of(item):
    return item.get("type") or ("message" if "role" in item else "item_reference")


class Store:
    """One key's."""

    def __init__(self):
        self.histories = {}  # the id of a response or conversation -> every item up to its end
        self.items = {}
        self._followers = {}  # a reasoning item's id -> the id of the item generated after it
        self._reasons = {}  # the reverse

    def hold(self, name, history, output):
        self.histories[name] = history + output
        self.items |= {item["id"]: item for item in output}
        if len(output) > 1 and output[0]["type"] == "reasoning":
            self._followers[output[0]["id"]] = output[1]["id"]
            self._reasons[output[1]["id"]] = output[0]["id"]

    def resolved(self, item, stores):
        """An item that is only a reference, replaced by what it refers to."""
        kind = kind_of(item)
        if kind == "reasoning" and item.get("encrypted_content"):
            if not unseal(item["encrypted_content"]):
                raise Refusal(
                    f"The encrypted content for item {item.get('id')} could not be verified.",
                    code="invalid_encrypted_content",
                )
        elif kind in ("reasoning", "item_reference"):
            if item["id"] in self.items:
                return self.items[item["id"]]
            advice = (  # github.com/openai/openai-agents-python/issues/919
                " Items are not persisted when `store` is set to false. Try again with `store` "
                "set to true, or remove this item from your input."
            )
            message = f"Item with id '{item['id']}' not found.{'' if stores else advice}"
            raise Refusal(message, 404, param="input")
        return item

    def check_reasoning(self, items):
        """github.com/continuedev/continue/issues/8933, and the reverse as users quote it."""
        for before, item, after in zip([{}, *items], items, [*items[1:], {}], strict=False):
            name, kind = item.get("id"), kind_of(item)
            opening = f"Item '{name}' of type '{kind}' was provided without its required"
            if kind == "reasoning":
                generated = after.get("role") == "assistant" or kind_of(after).endswith("_call")
                if not generated or self._followers.get(name) not in (None, after.get("id")):
                    raise Refusal(f"{opening} following item.", param="input")
            elif self._reasons.get(name) not in (None, before.get("id")):
                reason = self._reasons[name]
                raise Refusal(f"{opening} 'reasoning' item: '{reason}'.", param="input")


def check_item(item, where, check_fields):
    kind = kind_of(item)
    if kind in FIELDS:
        check_fields(item, ("type", "id", "status", *FIELDS[kind]), where + ".")
    if item.get("id") and not item["id"].startswith(PREFIXES.get(kind, "")):
        expected = f"Expected an ID that begins with '{PREFIXES[kind]}'."
        raise Refusal(f"Invalid '{where}.id': '{item['id']}'. {expected}", param=f"{where}.id")
    if kind == "reasoning" and "summary" not in item:
        raise Refusal(f"Missing required parameter: '{where}.summary'.", param=f"{where}.summary")
    if kind != "message":
        return
    if item["role"] not in ("user", "assistant", "system", "developer"):
        raise Refusal(f"Invalid value: '{item['role']}'.", param=where)
    allowed = ("input_text", "input_image", "input_file")
    allowed = ("output_text", "refusal") if item["role"] == "assistant" else allowed
    for number, part in enumerate(() if isinstance(item["content"], str) else item["content"]):
        place = f"{where}.content[{number}]"
        if part["type"] not in allowed:
            supported = ", ".join(map(repr, allowed))
            message = f"Invalid value: '{part['type']}'. Supported values are: {supported}."
            raise Refusal(message, param=place, code="invalid_value")
        if part["type"] == "input_text":
            check_fields(part, ("type", "text", "prompt_cache_breakpoint"), place + ".")


def check_history(items):
    names, called, waiting = set(), set(), []
    for item in items:
        if item.get("id") in names:
            raise Refusal(f"Duplicate item found with id {item['id']}.", param="input")
        names |= {item.get("id")} - {None}
        if kind_of(item) in CALLS:
            called.add(item["call_id"])
            waiting.append(item["call_id"])
        elif kind_of(item) in OUTPUTS:
            if item["call_id"] not in called:
                output = f"function call output with call_id {item['call_id']}"
                raise Refusal(f"No tool call found for {output}.", param="input")
            waiting = [each for each in waiting if each != item["call_id"]]
    if waiting:
        raise Refusal(f"No tool output found for function call {waiting[0]}.", param="input")
