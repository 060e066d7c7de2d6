"""Adding turns to a long conversation that the proxy already knows."""

import asyncio
import itertools

import contenders
from driving import timed, until_idle
from harness import rows, scaled
from workloads import encoded

TOKENS_A_CHARACTER = 1 / 4.4
WARM_UP, TURNS = 5, 60


async def added_turns(http, server, data, scale, tokens, reaching_back, is_indexed=False):
    """Milliseconds for each. Without `is_indexed`, the history is still being read meanwhile.

    Turns that keep reaching back are sent whole. Mere talk soon goes on a checkpoint.
    """
    said = [m["content"] for chat in rows(data / "long-chats.jsonl") for m in chat["messages"]]
    source, messages, size = enumerate(itertools.cycle(said), tokens + reaching_back), [], 0
    while size * TOKENS_A_CHARACTER < tokens or len(messages) % 2:
        text = " ".join(f"{words} ({n})" for n, words in itertools.islice(source, 6))
        messages.append({"role": ("user", "assistant")[len(messages) % 2], "content": text})
        size += len(text)
    times, warm_up = [], scaled(WARM_UP, scale)
    for turn in range(warm_up + scaled(TURNS, scale)):
        words = f"Add step {turn} to the plan." if reaching_back else said[-turn % len(said)]
        messages.append({"role": "user", "content": words})
        times.append(await timed(http, server, encoded(messages)))
        messages.append({"role": "assistant", "content": contenders.TEXT})
        if is_indexed and turn == 0:
            await until_idle(http, server)
        settling = scale + tokens / 2e5
        await asyncio.sleep(settling if turn < warm_up else max(0.1, 2 * times[-1] / 1000))
    return times[warm_up:]
