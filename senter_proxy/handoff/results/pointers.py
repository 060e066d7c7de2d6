"""Replacing a run of lines that an earlier result holds by a pointer to it."""

from collections.abc import Sequence

from senter_proxy.handoff.results.calls import Answered

RUN = 6  # lines
SMALLEST_SAVING = 200  # characters


class Shown:
    """A result as the upstream has it. Only that is pointed to, so no pointer leads to another."""

    def __init__(self, result: Answered, text: str) -> None:
        self.origin, self.lines = result.origin, text.split("\n")
        self.runs = list(map(hash, zip(*(self.lines[n:] for n in range(RUN)), strict=False)))
        self.starts = {run: at for at, run in reversed(list(enumerate(self.runs)))}


def with_pointers(result: Answered, earlier: Sequence[Shown]) -> str:
    """The first and last line of each run stay, and show where it lies."""
    own = Shown(result, result.text)
    sources = [each for each in earlier if not each.starts.keys().isdisjoint(own.starts)]
    lines, kept, at = own.lines, list[str](), 0
    while at < len(own.runs) and sources:
        matches = ((_common(own, at, each), each) for each in reversed(sources))
        length, source = max(matches, key=lambda match: match[0])
        inner = lines[at + 1 : at + length - 1] if length >= RUN else []
        pointer = f"[… {len(inner)} lines, exactly as in the result of {source.origin} above …]"
        if sum(map(len, inner)) >= len(pointer) + SMALLEST_SAVING:
            kept += [lines[at], pointer, lines[at + length - 1]]
        else:
            kept += lines[at : at + max(1, length)]
        at += max(1, length)
    return "\n".join([*kept, *lines[at:]])


def _common(own: Shown, at: int, source: Shown) -> int:
    if (start := source.starts.get(own.runs[at])) is None:
        return 0
    most = min(len(own.lines) - at, len(source.lines) - start)
    return next((n for n in range(most) if own.lines[at + n] != source.lines[start + n]), most)
