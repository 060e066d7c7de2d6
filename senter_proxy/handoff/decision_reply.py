"""The hermes_response reply: read however the model mangled it, and shown as Markdown."""

import re
from dataclasses import dataclass
from typing import Any

import yaml

from senter_proxy.language.text import well_formed
from senter_proxy.turn import Json

LONGEST = 20_000  # characters worth parsing
_FIELDS = "decision|steps|confidence|needs_clarification|sources|senter_should|schema_version"
_ROOT = r"hermes_(?:response|decision(?:_v1)?)"
_KEY = re.compile(
    rf"""(?:^|(?<=[{{,]))[ \t]*(?:- )?["']?({_ROOT}|{_FIELDS})["']?[ \t]*:""", re.MULTILINE
)
_FENCED = re.compile(r"^[ \t]*```[^\n]*\n(.*?)(?:^[ \t]*```|\Z)", re.DOTALL | re.MULTILINE)
_HALF_A_KEY = re.compile(r"(?:\A|\n)[ \t`]*[\"']?[a-z_]*[\"']?\Z")
_SIGNS_OFF = re.compile(r"(i )?hope|let me know|feel free|good luck|(?-i:[a-z_]+:)", re.I)
_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
_OUR_YAML = re.compile(
    rf"notebook_handoff|{_ROOT}|^\W*(expected_response|(recent|relevant)_moments|schema_version)\W*:",
    re.MULTILINE,
)
_PLACEHOLDERS = {
    "the recommendation",
    "one per step",
    "questions, if any",
    "none",
    "null",
    "n/a",
    "[]",
}
_NOT_VERBS = {
    "a",
    "an",
    "the",
    "if",
    "in",
    "on",
    "for",
    "when",
    "once",
    "after",
    "before",
    "first",
    "then",
    "you",
}

_TEXTS = {"type": "array", "items": {"type": "string"}}
JSON_SCHEMA: Json = {
    "type": "object",
    "properties": {
        "decision": {"type": "string"},
        "steps": _TEXTS,
        "confidence": {"type": "number"},
        "needs_clarification": _TEXTS,
    },
    "required": ["decision", "steps", "confidence", "needs_clarification"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class Shown:
    text: str
    decision: str | None = None
    importance: float | None = None


def readable(text: str, cut_off: bool = False) -> Shown | None:
    """Prose comes back unchanged. None: nothing here would be of use to the person."""
    answer = _THINKING.sub("", text)[:LONGEST]
    if cut_off:
        answer = _HALF_A_KEY.sub("", answer)
    fenced = [
        block
        for block in _FENCED.findall(answer)
        # One that was cut off may not have reached its second key, so it is judged by itself.
        if _is_structured(block, block if cut_off and answer.endswith(block) else answer)
    ]
    block = fenced[-1] if fenced else answer
    if not fenced and not _is_structured(block, answer):
        return Shown(text) if answer.strip() and not _OUR_YAML.search(answer) else None
    fields = _parsed(block) or _salvaged(block)
    decision, steps = parts = _opening(fields)
    questions = _texts(fields.get("needs_clarification"))
    for title, items in (("Open questions", questions), ("Sources", _texts(fields.get("sources")))):
        if items:
            parts.append(f"{title}:\n" + "\n".join(f"- {item}" for item in items))
    parts += [
        f"{well_formed(key).replace('_', ' ').capitalize()}: {' '.join(_texts(value))}"
        for key, value in fields.items()
        if not re.fullmatch(f"{_FIELDS}|{_ROOT}|format|schema|action|importance", key)
        and _texts(value)
    ]
    shown = "\n\n".join(filter(None, [*parts, _afterword(answer)]))
    if not (decision or steps or questions) or _OUR_YAML.search(shown):
        return None
    if cut_off:
        return Shown(f"{shown}\n\n(The answer was cut off.)")
    noting = _action(fields, "update_notebook")
    recorded = str(noting.get("decision_record")).lower() != "false"
    importance = _share(noting.get("importance"), _share(fields.get("confidence"), None))
    return Shown(shown, decision if recorded and decision else None, importance)


def so_far(text: str) -> str:
    """The decision and steps of a reply that ends between two items."""
    answer = _THINKING.sub("", text)
    if not _is_structured(answer, answer):
        return ""
    block = answer.partition("\n```\n")[0] if answer.count("```") > 1 else answer
    if not (first := _KEY.search(block)):
        return ""
    is_json = block[: first.start()].rstrip().endswith("{")
    endings = ("", "}", "]}", "}}", "]}}") if is_json else ("",)
    fields = next(filter(None, (_parsed(block + ending) for ending in endings)), {})
    shown = "\n\n".join(filter(None, _opening(fields)))
    return shown if _texts(fields.get("decision")) and not _OUR_YAML.search(shown) else ""


def _opening(fields: Json) -> list[str]:
    steps = (f"- {_with_bold_verb(step)}" for step in _texts(fields.get("steps")))
    return [" ".join(_texts(fields.get("decision"))), "\n".join(steps)]


def may_be_structured(text: str) -> bool:
    """Of a piece of a reply that is still being written."""
    return "decision" in _KEY.findall(text) or is_ours(text)


def is_ours(text: str) -> bool:
    """Whether it quotes the handoff or the reply's form, which a person must never be shown."""
    return bool(_OUR_YAML.search(text))


def _afterword(answer: str) -> str:
    """Prose after the YAML, unless it only signs off. It may be a warning."""
    last_key = [*_KEY.finditer(answer)][-1]
    after = re.search(r"\n```[ \t]*\n|\n\s*\n(?=[^\s\d`-])", answer[last_key.end() :])
    text = answer[last_key.end() + after.end() :].strip() if after else ""
    return "" if _SIGNS_OFF.match(text) or _OUR_YAML.search(text) else text


def _is_structured(block: str, answer: str) -> bool:
    """Other YAML has `steps:` too, such as a CI file that the answer quotes."""
    keys = set(_KEY.findall(block))
    named = any(key.startswith("hermes") for key in keys)
    opens_with_it = bool(_KEY.match(block.lstrip(" \n{"))) and len(block) > 0.8 * len(answer)
    return named or ("decision" in keys and (len(keys) > 1 or opens_with_it))


def _parsed(block: str) -> Json | None:
    first = _KEY.search(block)
    assert first is not None
    brace = block.rfind("{", 0, first.start() + 1)
    is_json = brace >= 0 and not block[brace + 1 : first.start()].strip()
    source = block[brace : block.rfind("}") + 1] if is_json else block[first.start() :]
    if re.search(r"(?:^|[\s\[,])&\w+\s", source):
        return None  # anchors can unfold without limit
    # In a plain YAML value, " #" would start a comment and silently drop the rest of the line.
    if not is_json and re.search(r"\w #\w", source):
        return None
    try:
        value = yaml.load(source, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):  # as from \UFFFFFFFF
        return None
    while isinstance(value, dict) and "decision" not in value and "steps" not in value:
        value = next((each for each in value.values() if isinstance(each, dict)), None)
    return value if isinstance(value, dict) else None


def _salvaged(block: str) -> Json:
    """For what is not YAML: cut off, badly quoted, or run together with prose."""
    keys = list(_KEY.finditer(block))
    fields: Json = {}
    for key, end in zip(keys, [*(each.start() for each in keys[1:]), len(block)], strict=True):
        # A line at the margin after a blank one is the model talking again.
        value = re.split(r"\n\s*\n(?=[^\s\d-])", block[key.end() : end])[0].strip().rstrip(",}\n ")
        if value.startswith("["):
            items = re.findall(r'"((?:[^"\\]|\\.)*)"?', value) or value.strip("[]").split(",")
        elif re.match(r"-|\d+[.)] ", value):
            items = re.split(r"(?:^|\n)\s*(?:-|\d+[.)])(?: |$)", value)
        else:
            items = [value.lstrip("|>-+")]
        fields.setdefault(key[1], [_unquoted(item) for item in items])
    return fields


def _unquoted(item: str) -> str:
    text = " ".join(item.split()).replace('\\"', '"').replace("\\n", " ")
    return text[1:].removesuffix(text[0]) if text.startswith(('"', "'")) else text


def _texts(value: Any) -> list[str]:
    if isinstance(value, list):
        # YAML splits [Buy 1,500 kg] at the comma.
        joined = re.sub(
            r"(?<=\d)\0(?=\d{3}\b)", ",", "\0".join(t for item in value for t in _texts(item))
        )
        return joined.split("\0") if joined else []
    if isinstance(value, dict):  # "- Export: use ProRes" is a mapping to YAML
        parts = {well_formed(key): " ".join(_texts(item)) for key, item in value.items()}
        if len(parts) == 1 and not parts.keys() & {"step", "action", "description", "text"}:
            return [f"{key}: {text}".rstrip(": ") for key, text in parts.items()]
        return [": ".join(text for text in parts.values() if text and not text.isdigit())]
    # JSON escapes an emoji as a surrogate pair, which YAML reads as two halves.
    text = well_formed(str(value or "")).strip()
    return [text] if text and text.lower() not in _PLACEHOLDERS | {"false"} else []


def _with_bold_verb(step: str) -> str:
    step = re.sub(r"^(?:step )?\d+[.):] +", "", step, flags=re.IGNORECASE).replace("\n", "\n  ")
    verb = re.match(r"[^\W\d_][\w-]*(?=[\s:,.]|$)", step)
    if not verb or verb[0].lower() in _NOT_VERBS:
        return step
    return f"**{verb[0]}**{step[verb.end() :]}"


def _action(fields: Json, name: str) -> Json:
    actions = fields.get("senter_should")
    named = [a for a in actions if isinstance(a, dict)] if isinstance(actions, list) else []
    return next((action for action in named if action.get("action") == name), {})


def _share(value: Any, default: float | None) -> float | None:
    try:
        share = float("".join(_texts(value)))
    except ValueError:
        return default
    return share if 0 <= share <= 1 else default
