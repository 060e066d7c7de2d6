"""llama.cpp itself. Native code: for a child process only."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

from senter_proxy.failure import Unavailable
from senter_proxy.models.hub import gguf_file
from senter_proxy.turn import Json

LABEL_CONTEXT = 1024
_SAMPLING = ("temperature", "top_p", "top_k", "min_p", "seed", "stop")
_PENALTIES = ("presence_penalty", "frequency_penalty")


class LlamaWorker:
    def __init__(self, source: str, threads: int | None, context: int, gpu_layers: int) -> None:
        try:
            import llama_cpp
        except ImportError:
            raise Unavailable(
                "a GGUF model needs llama-cpp-python: install the extra [llama], "
                "or serve the file with llama-server and give its URL"
            ) from None
        path = gguf_file(source)
        threads = threads or max(1, (os.cpu_count() or 2) // 2)

        def load(tokens: int) -> Any:
            return llama_cpp.Llama(
                str(path),
                n_ctx=tokens,
                n_threads=threads,
                n_threads_batch=threads,
                n_gpu_layers=gpu_layers,
                verbose=False,
            )

        try:
            # Labels have a context of their own, so that no generation evicts their cached prefix.
            self._writer, self._labeller = load(context), load(LABEL_CONTEXT)
        except ValueError:
            raise Unavailable(f"{path} is damaged, or not a GGUF that llama.cpp can run") from None
        self._grammar = llama_cpp.LlamaGrammar.from_string
        self._chunks: Iterator[Json] = iter(())

    def choose(self, messages: list[Json], labels: Sequence[str]) -> str:
        grammar = self._grammar("root ::= " + " | ".join(map(json.dumps, labels)), verbose=False)
        completion = self._labeller.create_chat_completion(
            messages, grammar=grammar, temperature=0, max_tokens=8
        )
        return str(completion["choices"][0]["message"]["content"])

    def begin(self, request: Json) -> None:
        given = {key: request.get(key) for key in (*_SAMPLING, *_PENALTIES)}
        self._chunks = self._writer.create_chat_completion(
            [_as_text(message) for message in request["messages"]],
            stream=True,
            max_tokens=request.get("max_completion_tokens") or request.get("max_tokens"),
            response_format=_response_format(request.get("response_format") or {}),
            **{key: value for key, value in given.items() if value is not None},
        )

    def next_chunk(self) -> Json | None:
        try:
            return next(self._chunks, None)
        except ValueError as error:
            if "context window" in str(error):
                raise Unavailable("the prompt is over senter.gguf.context_tokens") from None
            raise


def _as_text(message: Json) -> Json:
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "\n".join(part.get("text", "") for part in content)
    return {
        "role": "system" if message["role"] == "developer" else message["role"],
        "content": content,
    }


def _response_format(asked: Json) -> Json | None:
    if asked.get("type") == "json_schema":
        return {"type": "json_object", "schema": asked["json_schema"]["schema"]}
    return asked or None
