"""Users' regular expressions, which run on the event loop and so are bounded in time."""

import math
import unicodedata
from functools import cached_property, lru_cache
from itertools import repeat
from typing import Any, Self

import regex
from pydantic_core import core_schema

from senter_proxy.failure import Quotable

TIMEOUT_S, LONGEST_S = 0.025, 2.0
CHARACTERS_PER_TIMEOUT = 20_000
# The engine unrolls counted repeats while it compiles, where no timeout applies.
MAX_REPEATS = 100_000
COMPILE_LATER = object()  # as the context of a validation


class PatternTimeout(Quotable):
    pass


@lru_cache(maxsize=4096)
def _compile(source: str) -> "regex.Pattern[str]":
    if "\b" in source:
        raise ValueError("in double quotes YAML reads \\b as a backspace; use 'single quotes'")
    if "\xa0" in source:
        raise ValueError("it holds a no-break space; type a plain space, or write \\xa0")
    counts = regex.findall(r"\{(\d+)", source)
    if math.prod(max(1, int(count)) for count in counts) > MAX_REPEATS:
        raise ValueError(f"its counted repeats multiply to more than {MAX_REPEATS:,}")
    try:
        # Accents saved as separate characters would silently never match what people type.
        return regex.compile(unicodedata.normalize("NFC", source), regex.IGNORECASE)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"not a valid pattern: {error}") from None


class Pattern:
    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def _compiled(self) -> "regex.Pattern[str]":
        return _compile(self.source)

    def found_in(self, text: str) -> bool:
        return self._run(self._compiled.search, text) is not None

    def found_in_any_length(self, text: str) -> bool:
        """With time in proportion to the text. It may run in a thread."""
        seconds = min(LONGEST_S, TIMEOUT_S * (1 + len(text) / CHARACTERS_PER_TIMEOUT))
        return self._run(self._compiled.search, text, seconds=seconds) is not None

    def matches_whole(self, text: str) -> bool:
        return self._run(self._compiled.fullmatch, text) is not None

    def length_at(self, text: str, position: int) -> int:
        """How many characters it matches from `position`; 0 for no match."""
        match = self._run(self._compiled.match, text, position)
        return len(match.group()) if match else 0

    def _run(
        self, method: Any, text: str, position: int = 0, seconds: float = TIMEOUT_S
    ) -> "regex.Match[str] | None":
        try:
            match: regex.Match[str] | None = method(
                text, position, concurrent=seconds > 2 * TIMEOUT_S, timeout=seconds
            )
        except TimeoutError:
            raise PatternTimeout(
                f"the pattern '{self.source[:80]}' ran for over {seconds * 1000:.0f} ms"
            ) from None
        return match

    @classmethod
    def _validated(cls, source: str, info: core_schema.ValidationInfo) -> Self:
        pattern = cls(source)
        if info.context is not COMPILE_LATER:
            _compile(source)  # as it was written, so that an error points into that
            _compile(pattern.source)
        return pattern

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        return core_schema.with_info_after_validator_function(
            cls._validated, core_schema.str_schema(min_length=1)
        )


class Phrase(Pattern):
    """A pattern that must end where a word ends."""

    def __init__(self, source: str) -> None:
        super().__init__(f"(?:{source})(?!\\S)")


def any_found(patterns: tuple[Pattern, ...], text: str) -> bool:
    return any(map(Pattern.found_in, patterns, repeat(text)))


def any_whole(patterns: tuple[Pattern, ...], text: str) -> bool:
    return any(map(Pattern.matches_whole, patterns, repeat(text)))
