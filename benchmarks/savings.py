"""The bill against no proxy by workload, and how much evidence still reaches the upstream.

uv run python benchmarks/savings.py DATA_FOLDER [workloads] [always] [questions] [first] [leaning]

`workloads` and `questions` play each conversation twice with a client that keeps its history as
the provider's docs say: directly, and through the real server on a socket. The provider is a strict
imitation (tests/support/providers), and every ratio is of its charges. It gives the recorded
replies and calls, with one short thought where the model thinks. So it never calls the proxy's
tools, and answers a request for a decision in prose. A local answer replaces the recorded reply.
Provider and proxy share a simulated clock: the recording's pauses, or else 30 s a request.

  requests  played, of those recorded. A conversation ends at its first failure on either side, and
            both its bills stop before that request.
  failed    conversations ended by a request that failed through the proxy and succeeded directly
  local     requests that cost nothing through the proxy
  noted     requests that held a note, new or old
  bill      with output; `input` is without
  worst     the highest `bill` of one conversation
  aside     the same, with the price of notes taken off the proxy's bill
  harm      calls that use a name or a line which only the direct request held

A note is any notebook_handoff in what the provider read, except a checkpoint: memory, a request for
a decision, or messages brought back after a cut. Its tokens, less those of the person's message in
it, are priced by where they lay in that request: in the part that was cached, written or fresh.
What a note costs by spoiling the cache for other tokens is not set aside.

`always`, `first` and `leaning` run in the pipeline alone, and measure no cost. `always` forces
retrieval. The other two try a question, or a turn that only leans on old history, just after a cut.
"""

import asyncio
import logging
import sys
from dataclasses import replace

import yaml
from bills import first_after_a_cut, loads
from bills.documents import readable
from bills.playing import PROVIDERS, START, PolicyRefused, staged
from harness import HERE, OFFLINE_TOKENS, arguments, rows, scaled, settings, share

from senter_proxy.logs import configure_logging
from senter_proxy.replay.readers import Request
from senter_proxy.replay.replayer import replaying

NO_DISCOUNT = {"default": {"input": 3.0, "cached_input": 3.0, "output": 15.0}}
# A cache that is written only at marks, with signed thinking; and one that holds every prefix.
USUAL_PROVIDERS = ["anthropic:claude-code", "openai-chat"]
PARTS = ["workloads", "always", "questions", "first", "leaning"]
HEADING = f"{'':32}  requests failed local noted   bill  input  worst  aside"


def ratio(proxied, direct):
    return f"{sum(proxied) / sum(direct):6.3f}" if sum(direct) else "     -"


def worst(outcomes, cost):
    ratios = [cost(each.proxied) / each.direct.whole for each in outcomes if each.requests]
    return f"{max(ratios):6.3f}" if ratios else "     -"


async def compare(stage, conversations, provider):
    """Prints a row, and gives the outcomes."""
    try:
        outcomes = await stage.play(conversations, provider)
    except PolicyRefused as error:
        print(f"  {provider:30} the proxy refuses its policy: {error}")
        return []
    played = f"{sum(each.requests for each in outcomes)}/{loads.requests_in(conversations)}"
    proxied, direct = [each.proxied for each in outcomes], [each.direct for each in outcomes]
    print(
        f"  {provider:30} {played:>9} {sum(bool(each.failure) for each in outcomes):6}",
        f"{sum(each.local for each in outcomes):5} {sum(each.noted for each in outcomes):5}",
        ratio([each.whole for each in proxied], [each.whole for each in direct]),
        ratio([each.input for each in proxied], [each.input for each in direct]),
        worst(outcomes, lambda bill: bill.whole),
        worst(outcomes, lambda bill: bill.whole - bill.notes),
    )
    if harmed := [call for each in outcomes for call in each.harmed]:
        print(f"    harm {share(sum(harmed), len(harmed))}")
    for name, errors in (
        ("failed", [each.failure for each in outcomes if each.failure]),
        ("refused without the proxy", [each.refusal for each in outcomes if each.refusal]),
    ):
        if errors:
            print(f"    {len(errors)} {name}, the first with: {errors[0][:120]}")
    return outcomes


async def workloads(stage, given):
    known = loads.all_workloads(given.data)
    if unknown := set(given.workloads or ()) - known.keys():
        sys.exit(f"error: no workload is named {min(unknown)}; there are {', '.join(known)}")
    print(HEADING)
    for name in given.workloads or known:
        print(name)
        for provider in given.providers:
            await compare(stage, loads.shrunk(known[name], given.scale), provider)


async def questions(stage, given):
    conversations = loads.shrunk(list(loads.with_questions(given.data)), given.scale)
    print(f"{HEADING}\nlong-chats, with a question after every tenth turn")
    for provider in given.providers:
        if outcomes := await compare(stage, conversations, provider):
            held = [sent for each in outcomes for sent in each.evidence_sent]
            whole = sum(sum(each.history_sent) for each in outcomes)
            print(
                f"    all evidence sent {share(sum(held), len(held))};"
                f" whole history sent {share(whole, len(held))}"
            )


async def always(given):
    policy = {"handoff": {"when": "always", "max_tokens": 4000}, "prices": NO_DISCOUNT}
    chats, held, sizes = rows(given.data / "long-chats.jsonl"), [], []
    async with replaying(settings(tokens=OFFLINE_TOKENS, **policy)) as replayer:
        for chat in chats[: scaled(len(chats), given.scale)]:
            messages = chat["messages"]
            whole = Request("", chat["id"], START, {"messages": messages[:-1]}, messages[-1])
            await replayer.step(whole)
            for question in chat["questions"]:
                asked = {"role": "user", "content": question["question"]}
                body = {"model": "default", "messages": [*messages, asked]}
                step = await replayer.step(replace(whole, time=START + 30, body=body), dry=True)
                texts = [each["content"] for each in (step.rewritten or body)["messages"]]
                sent = step.answer or readable(texts)
                held.append(all(text in sent for text in loads.evidence_for(question, chat)))
                sizes.append(step.outcome.spend.proxied.prompt)
    print(
        f"always, 4,000 tokens: all evidence sent {share(sum(held), len(held))};"
        f" largest request {max(sizes)}"
    )


async def after_a_cut(given):
    async with replaying(settings(tokens=OFFLINE_TOKENS)) as replayer:
        if "first" in given.parts:
            await first_after_a_cut.questions(replayer, given.data, given.scale)
        sets = ("tuning", "held-out")[: 2 - given.no_held_out] if "leaning" in given.parts else ()
        for path in (HERE / f"cases/leaning-{each}.jsonl" for each in sets):
            misses = given.no_held_out
            await first_after_a_cut.leaning(replayer, given.data, path, given.scale, misses)


def options():
    parser = arguments(__doc__, scales=True)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument(
        "--providers",
        nargs="+",
        choices=["all", *PROVIDERS],
        default=USUAL_PROVIDERS,
        metavar="NAME",
        help=f"all, or any of {', '.join(PROVIDERS)}; after a colon is where the client puts marks",
    )
    parser.add_argument("--workloads", nargs="+", metavar="NAME", help="only these")
    parser.add_argument(
        "--default-prices", action="store_true", help="do not tell the proxy the provider's prices"
    )
    parser.add_argument("--handoff", type=yaml.safe_load, default={}, help="as {repeats: pointer}")
    parser.add_argument("--no-held-out", action="store_true", help="while tuning; lists the misses")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"no part is named {min(unknown)}; there are {', '.join(PARTS)}")
    if "all" in given.providers:
        given.providers = list(PROVIDERS)
    return given


async def main():
    given = options()
    configure_logging(logging.ERROR)  # the table counts the failures that would be warned of
    if billed := [part for part in (workloads, questions) if part.__name__ in given.parts]:
        async with staged(given.default_prices, given.handoff) as stage:
            for part in billed:
                await part(stage, given)
    if "always" in given.parts:
        await always(given)
    if {"first", "leaning"} & set(given.parts):
        await after_a_cut(given)


if __name__ == "__main__":
    asyncio.run(main())
