"""The texts that are sent in place of tool results. The same edits always give the same texts."""

from collections.abc import Sequence
from typing import NamedTuple

from senter_proxy.handoff.results.calls import LONG, Answered, meant_by, named, results_of
from senter_proxy.handoff.results.pointers import Shown, with_pointers
from senter_proxy.language.text import excerpt
from senter_proxy.turn import Json, Message, once_per_message
from senter_proxy.wire.results import results_in, with_results

FETCH = "fetch_result"
STORED_AS = "senter-proxy:result:"  # with its name, in a ledger, for one that was fetched


class Retold(NamedTuple):
    """Of one message."""

    results: tuple[Answered, ...]
    texts: tuple[str | None, ...]  # None for one that is sent as it is


def retold(
    spoken: Sequence[Message], cut: int, masked: tuple[int, ...], pointed: tuple[int, ...]
) -> dict[int, Retold]:
    """By message, where anything differs."""
    found, before = dict[int, Retold](), list[Retold]()
    stubs, pointing = set(masked), set(pointed)
    for results in results_of(spoken, cut) if masked or pointed else ():
        at = results[0].at
        known = _known(spoken[at], cut, masked, at in pointing, len(found))
        if not known:
            if at in stubs:
                texts = tuple(map(_stub, results))
            else:
                shown = _shown(spoken, before, stubs) if at in pointing else []
                texts = tuple(_restored(e, before, stubs) or _pointing(e, shown) for e in results)
            known.append(Retold(results, texts))
        before.append(known[0])
        if any(known[0].texts):
            found[at] = known[0]
    return found


def with_fetched(item: Json, spoken: Sequence[Message]) -> Json:
    """An item of a stored round, with the texts from the request that it names."""
    texts = [
        named(spoken, text.removeprefix(STORED_AS)) if text and text.startswith(STORED_AS) else None
        for _, text in results_in(item)
    ]
    return with_results(item, texts)


@once_per_message
def _known(_: Message, *edits: object) -> list[Retold]:
    return []


def _stub(result: Answered) -> str | None:
    if len(result.text) < LONG:
        return None
    return (
        f"[Left out to save space: {result.text.count(chr(10)) + 1} lines from {result.call.name},"
        f" beginning “{excerpt(result.text[:400], 80)}”."
        f' {FETCH}(id="{result.name}") gives them back.]'
    )


def _restored(result: Answered, before: list[Retold], stubs: set[int]) -> str | None:
    """A client that says "file unchanged" does not know that the file has become a stub."""
    if not (stubs and result.says_unchanged):
        return None
    earlier = [each for message in before for each in message.results]
    meant = meant_by(result, earlier)[-1:]
    if not meant or meant[0].at not in stubs or len(meant[0].text) < LONG:
        return None
    again = f"\n\nThat earlier result, which was left out above:\n{meant[0].text}"
    is_back = any(text and text.endswith(again) for each in before for text in each.texts)
    return None if is_back else result.text + again


def _pointing(result: Answered, shown: list[Shown]) -> str | None:
    text = with_pointers(result, shown) if shown else result.text
    return None if text == result.text else text


def _shown(spoken: Sequence[Message], before: list[Retold], stubs: set[int]) -> list[Shown]:
    sources = (each for each in before if each.results[0].at not in stubs)
    return [one for each in sources for one in _indexed(spoken[each.results[0].at], each)]


@once_per_message
def _indexed(_: Message, own: Retold) -> list[Shown]:
    return [Shown(each, text or each.text) for each, text in zip(*own, strict=True)]
