"""Coding agents' logs: the samples that the real programs wrote, and a data set's row."""

import json
from pathlib import Path

from senter_proxy.replay.readers import read_sessions
from tests.support.proxy import user
from tests.support.upstream import tool_call

LOGS = Path(__file__).parents[1] / "replay/logs"


def read_lines(folder, lines, name="log.jsonl"):
    texts = (line if isinstance(line, str) else json.dumps(line) for line in lines)
    (folder / name).write_text("".join(f"{text}\n" for text in texts))
    return read_sessions(folder / name)


def billed_session(pauses=(), misses=()):
    """Six requests to a provider that counts 1.5 tokens for a word, after an opening of 9,000.

    The requests at `pauses` come after ten minutes. They and those at `misses` find no cache.
    """
    messages, times, usage, cached = [user("Fix the build.")], [1.7e9], [None], 0
    for number in range(6):
        prompt, call_id = 9000 + 6000 * number, f"toolu_{number}"
        calls = [tool_call(call_id, "read", part=number)]
        messages += [
            {"role": "assistant", "content": "", "tool_calls": calls},
            {"role": "tool", "tool_call_id": call_id, "content": f"{number}{' word' * 3985}"},
        ]
        times += [times[-1] + 1, times[-1] + (600 if number + 1 in pauses else 2)]
        cached *= number not in (*pauses, *misses)
        usage += [{"prompt": prompt, "cached": cached, "output": 250}, None]
        cached = prompt
    return {"id": "build", "messages": messages, "times": times, "usage": usage}
