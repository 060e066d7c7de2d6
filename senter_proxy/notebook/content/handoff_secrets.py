"""Masking a handoff value by value, since YAML's quotes and escapes would hide a secret."""

import re
from functools import lru_cache
from typing import Any

import yaml

from senter_proxy.language.secrets import masked
from senter_proxy.wire import yaml_text

_COMMENTED = re.compile(r"((?:#[^\n]*\n)*)(.*?)((?:^#[^\n]*\n)*)", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"^(?=  [^ \n])", re.MULTILINE)  # a field, or an item of one


def masked_document(document: str) -> str:
    if all(map(_holds_no_secret, _ENTRY.split(document))):
        return document
    parts = _COMMENTED.fullmatch(document)
    assert parts
    try:
        sent = yaml.load(parts[2], yaml.CSafeLoader)
    except (yaml.YAMLError, ValueError):
        return masked(document)
    kept = _masked_within(sent)
    return document if kept == sent else parts[1] + yaml_text.dump(kept) + parts[3]


@lru_cache(maxsize=1024)  # the profile's lines are in every conversation's first handoff
def _holds_no_secret(entry: str) -> bool:
    try:
        sent = yaml.load(entry, yaml.CSafeLoader)
    except (yaml.YAMLError, ValueError):
        return False
    return bool(_masked_within(sent) == sent)


def _masked_within(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked_within(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_masked_within(each) for each in value]
    return masked(value) if isinstance(value, str) else value
