"""Cutting text into a model's tokens, each with its place. For child processes and training."""

import re
from pathlib import Path
from typing import NamedTuple

PIECES, WORDS = "sentencepiece.bpe.model", "tokenizer.json"
_WORD = re.compile(r" ?(?:[^\W_]+|\S)")
_LINE_BREAK = "¶"  # the models would see none, and it often begins a pasted text


class Token(NamedTuple):
    id: int
    start: int
    end: int


class Vocabulary:
    def __init__(self, path: Path) -> None:
        self._is_pieces = path.name == PIECES
        if self._is_pieces:  # the same vocabulary takes eight times the memory in `tokenizers`
            import sentencepiece

            self._pieces = sentencepiece.SentencePieceProcessor(model_file=str(path))
            self.opening, self.between, self.closing = [0], [2, 2], [2]
        else:
            import tokenizers

            tokenizers.set_max_threads(1)
            tokenizer = tokenizers.Tokenizer.from_file(str(path))
            tokenizer.padding = tokenizer.truncation = None
            self._words = tokenizer.compile()
            opening, *between, closing = self._words.encode(("", "")).ids
            self.opening, self.between, self.closing = [opening], between, [closing]

    def tokens(self, text: str) -> list[Token]:
        text = text.replace("\n", _LINE_BREAK).replace("’", "'")
        if self._is_pieces:
            found = self._pieces.encode_as_offset_mapping(text)
            # The model numbers them from one higher, and has 3 for what is unknown.
            return [
                Token(id + 1 if id else 3, start + text[start:end].startswith(" "), end)
                for id, (start, end) in zip(found["ids"], found["offsets"], strict=True)
            ]
        return [
            Token(id, word.start() + word[0].startswith(" "), word.end())
            for word in _WORD.finditer(text)
            for id in self._words.encode(
                word[0], add_special_tokens=False, encode_special_tokens=True
            ).ids
        ]

    def pair(self, first: list[Token], second: list[Token]) -> tuple[list[int], int]:
        """The model's input, and where the second text begins in it."""
        before = [*self.opening, *(token.id for token in first), *self.between]
        return [*before, *(token.id for token in second), *self.closing], len(before)
