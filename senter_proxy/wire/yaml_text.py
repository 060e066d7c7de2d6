"""Writing YAML in which any text reads back exactly."""

import json
import re
from functools import lru_cache
from typing import Any

import yaml

# YAML treats these as line breaks, or drops them, everywhere but in double quotes.
_NEEDS_ESCAPES = re.compile("[\r\x85\u2028\u2029\ufeff]")
_BEYOND_LIBYAML = re.compile(r"[\U00010000-\U0010ffff]|\\ud[89a-f]")


class _Plain:
    def ignore_aliases(self, data: Any) -> bool:
        return True


class _QuickDumper(_Plain, yaml.CSafeDumper): ...


class _Dumper(_Plain, yaml.SafeDumper): ...


def _represent_text(dumper: Any, text: str) -> Any:
    style = '"' if _NEEDS_ESCAPES.search(text) else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", str(text), style=style)


for _each in (_QuickDumper, _Dumper):
    _each.add_representer(str, _represent_text)
    _each.add_multi_representer(str, _represent_text)  # enums, and the names of columns


def dump(value: Any) -> str:
    return _dump(value, _dumper_for(value))


def dump_under(key: str, fields: dict[str, Any]) -> str:
    """`dump({key: fields})` for plain keys and JSON values, from parts that are often known."""
    dumper, parts = _dumper_for(fields), [f"{key}:\n"]
    for name, value in fields.items():
        if value and isinstance(value, list) and all(isinstance(each, str) for each in value):
            parts += [f"  {name}:\n", *[_item(each, dumper) for each in value]]
        else:
            parts.append(_field(name, json.dumps(value), dumper))
    # A text that keeps its last blank lines has the end of the document marked.
    is_joinable = fields and not any(part.endswith("\n...\n") for part in parts)
    return "".join(parts) if is_joinable else _dump({key: fields}, dumper)


@lru_cache(maxsize=2048)
def _item(text: str, dumper: Any) -> str:
    return _dump({"a": {"b": [text]}}, dumper).removeprefix("a:\n  b:\n")


@lru_cache(maxsize=64)
def _field(name: str, value: str, dumper: Any) -> str:
    return _dump({"a": {name: json.loads(value)}}, dumper).removeprefix("a:\n")


def _dumper_for(value: Any) -> Any:
    """libyaml is ten times as quick, but spells an emoji as an escape, which costs tokens."""
    shown = repr(value)
    is_plain = shown.isascii() and "\\ud" not in shown
    return _QuickDumper if is_plain or not _BEYOND_LIBYAML.search(shown) else _Dumper


def _dump(value: Any, dumper: Any) -> str:
    return yaml.dump(value, Dumper=dumper, sort_keys=False, allow_unicode=True, width=2**30)
