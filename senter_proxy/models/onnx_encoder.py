"""The sentence encoder itself. Native code: for child processes and training only."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers

from senter_proxy.failure import Unavailable
from senter_proxy.models.heads import PROBE, load_probe
from senter_proxy.models.judge import TOKENS, Judgement, Odds, judgement_of, turn_odds_of
from senter_proxy.models.understanding.network import Network, prepared, session_of
from senter_proxy.models.understanding.recipes import QUANTISED
from senter_proxy.models.vectors import Vector, unit

MAX_TOKENS = 192
FILES = (QUANTISED, "tokenizer.json")


def _files(source: str) -> list[Path]:
    """Another process looks for a local copy, since the hub's client would keep 17 MB here."""
    looking = subprocess.run(
        [sys.executable, "-P", "-m", "senter_proxy.models.hub", source, *FILES],
        env=os.environ | {"HF_HUB_OFFLINE": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if looking.returncode == 0:
        return list(map(Path, looking.stdout.splitlines()))
    from senter_proxy.models.hub import model_file

    return [model_file(source, name) for name in FILES]


def tokenizer_in(vocabulary: Path, most_tokens: int) -> Any:
    tokenizers.set_max_threads(1)
    tokenizer = tokenizers.Tokenizer.from_file(str(vocabulary))
    tokenizer.padding = None
    tokenizer.truncation = tokenizers.Truncation(most_tokens)
    return tokenizer.compile()


class OnnxEncoder:
    def __init__(self, source: str) -> None:
        weights, vocabulary = _files(source)
        try:
            self._session = session_of(weights)
            self._tokenizer = tokenizer_in(vocabulary, MAX_TOKENS)
        except Exception:
            raise Unavailable(
                f"the model in {vocabulary.parent} is damaged; delete that folder to fetch it again"
            ) from None

    def embed(self, text: str) -> Vector:
        """One text at a time: in a batch, quantisation makes a vector depend on its neighbours."""
        ids = np.array([self._tokenizer.encode(text[: MAX_TOKENS * 8]).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return unit(self._session.run(None, inputs)[0][0].mean(axis=0))


class CheckedEncoder(OnnxEncoder):
    """Refuses weights that the heads were not trained on, whose verdicts would be noise."""

    def __init__(self, source: str) -> None:
        super().__init__(source)
        vector, expected = self.embed(PROBE), load_probe()
        if vector.shape != expected.shape or not vector @ expected > 0.95:
            raise Unavailable(f"{source} is not all-MiniLM-L6-v2; check senter.encoder")


class JudgingEncoder(CheckedEncoder):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        folder = prepared("encoder", source)
        self._judge, self._turn = Network(folder, "judge"), Network(folder, "turn")

    def judge(self, text: str) -> Judgement:
        return judgement_of(self._scores(self._judge, text))

    def judge_turn(self, text: str) -> Odds:
        return turn_odds_of(self._scores(self._turn, text))

    def _scores(self, network: Network, text: str) -> Vector:
        *ids, closing = self._tokenizer.encode(text[: TOKENS * 8]).ids
        ids = [*ids[: TOKENS - 1], closing]
        scores: Vector = network.scores(ids, len(ids)).mean(0)
        return scores
