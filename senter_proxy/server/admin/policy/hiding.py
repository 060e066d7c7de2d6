"""The policy's text with a stand-in for each key, and the way back."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import yaml

from senter_proxy.language.secrets import finders
from senter_proxy.policy.documents import PolicyError, parse_document

STAND_IN = re.compile(r"<hidden-\d+>")
_NAMES_A_SECRET = re.compile(r"(^|_)(keys?|token|password|secret)$")
# Settings whose values are never shown, and never change without the code.
_SECRET = re.compile(r"access\.(client_keys(\.key)?|admin_token)|notebook\.(database|chroma)_url")
_WORD = re.compile(r"\S+")
_BESIDE_A_SECRET = re.compile(r"^(name)?$|_env$")
SHORTEST = 12  # characters from which a word is taken for a key by where it stands
_LONG_WORD = re.compile(rf"\S{{{SHORTEST},}}")
# What gives a secret away in a comment too, or in a file that cannot be parsed.
_BY_FORM = re.compile(
    r"://[^\s/:@]*:(\S{1,500})@"
    r"|password=([^\s&'\"]+)"
    r"|(?:keys?|token)['\"]?:[ \[]*['\"]?([^\s,'\"\]{}]{16,})"
    r"|\b([0-9a-f]{32,})\b"
    rf"|({STAND_IN.pattern})"
)

Span = tuple[int, int]
Place = tuple[str, ...]


@dataclass(frozen=True)
class Hidden:
    name: str
    text: str  # as the page gets it
    secrets: dict[str, str]  # by stand-in
    known: tuple[str, ...]  # the running policy's keys

    @classmethod
    def of(cls, name: str, text: str, known: Iterable[str]) -> Self:
        known, pieces, secrets, copied = tuple(known), list[str](), dict[str, str](), 0
        for start, end in _spans(name, text, known):
            secrets[stand_in := f"<hidden-{len(secrets) + 1}>"] = text[start:end]
            pieces += [text[copied:start], stand_in]
            copied = end
        return cls(name, "".join([*pieces, text[copied:]]), secrets, known)

    def restored(self, draft: str) -> str:
        """Raises if a key would end up where it could be read, such as in a model's name."""
        before = set[tuple[Place, str]]()
        with contextlib.suppress(PolicyError):
            before = {(place, mark) for place, mark, _ in _stand_ins(self.name, self.text)}
        for place, mark, line in _stand_ins(self.name, draft):
            if (place, mark) not in before and not _SECRET.fullmatch(".".join(place)):
                raise PolicyError(f"{self.name}:{line}: {mark} stands for a key, and cannot move")
        text = STAND_IN.sub(lambda found: self.secrets.get(found[0], found[0]), draft)
        still_hidden, shift = _spans(self.name, text, self.known), 0
        for found in STAND_IN.finditer(draft):
            where = f"{self.name}:{draft.count(chr(10), 0, found.start()) + 1}: {found[0]}"
            if found[0] not in self.secrets:
                raise PolicyError(f"{where} stands for no key in this file")
            start, length = found.start() + shift, len(self.secrets[found[0]])
            shift += length - len(found[0])
            if not any(first <= start and start + length <= last for first, last in still_hidden):
                raise PolicyError(f"{where} stands for a key, which would show here; delete it")
        return text

    def scrubbed(self, message: str) -> str:
        """For a setting's value, and for a library's complaint, which may quote one."""
        for stand_in, secret in self.secrets.items():
            message = message.replace(secret, stand_in) if len(secret) >= SHORTEST else message
        return message


def _spans(name: str, text: str, known: Iterable[str]) -> list[Span]:
    """In order, and with none overlapping."""
    found = [each.span(each.lastindex or 0) for each in _BY_FORM.finditer(text)]
    found += [each.span() for key in known for each in re.finditer(re.escape(key), text)]
    raw = text.encode()
    for first, last in (span for find in finders() for span in find(raw)):
        found.append(
            (len(raw[:first].decode(errors="ignore")), len(raw[:last].decode(errors="ignore")))
        )
    with contextlib.suppress(PolicyError):
        for place, node in _scalars(parse_document(name, text).root):
            if any(map(_NAMES_A_SECRET.search, place)) and not _BESIDE_A_SECRET.search(place[-1]):
                words = _LONG_WORD.finditer(text, node.start_mark.index, node.end_mark.index)
                found += [word.span() for word in words]
    merged: list[Span] = []
    for start, end in sorted(found):
        if merged and start < merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    # Word by word, so that the page has the same lines and the same structure as the file.
    values = _without_syntax(text)
    return [each.span() for span in merged for each in _WORD.finditer(values, *span)]


def _without_syntax(text: str) -> str:
    """With spaces for YAML's brackets, commas and quotes, as far as it can be read."""
    blanked = list(text)
    with contextlib.suppress(yaml.YAMLError, ValueError, OverflowError):
        for token in yaml.scan(text, yaml.SafeLoader):
            start, end = token.start_mark.index, token.end_mark.index
            if not isinstance(token, yaml.ScalarToken):
                blanked[start:end] = " " * (end - start)
            elif token.style:
                blanked[start] = " "
                blanked[end - 1] = " " if token.style in "'\"" else text[end - 1]
    return "".join(blanked)


def _stand_ins(name: str, text: str) -> Iterator[tuple[Place, str, int]]:
    for place, node in _scalars(parse_document(name, text).root):
        for mark in STAND_IN.findall(node.value):
            yield place, mark, node.start_mark.line + 1


def _scalars(node: yaml.Node | None, place: Place = ()) -> Iterator[tuple[Place, yaml.Node]]:
    """An alias is found at each place where it is used. A mapping's own keys are under no name."""
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield from _scalars(key, (*place, ""))
            yield from _scalars(value, (*place, str(key.value)))
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _scalars(item, place)
    elif node is not None:
        yield place, node
