"""Writes tests/replay/logs anew, by running Claude Code, Codex and pi against imitations.

.ci/install-clients DIR claude codex pi
SENTER_TEST_CLIENTS=DIR unshare --net python -m tests.real_clients.write_logs
"""

import asyncio
import json
import re
import shutil
import socket
import sys
import tempfile
from pathlib import Path

from tests.real_clients.clients import NOTE, ClaudeCode, Codex, Pi
from tests.support.loopback import raise_loopback
from tests.support.providers import Anthropic, OpenAIResponses, Says

LOGS = Path(__file__).parents[1] / "replay/logs"
READ, DELEGATE, TASK = "Read the note.", "Ask a helper.", "Count the lockers."
BIRD, FISH, TREE = "Name a bird.", "Name a fish.", "Name a tree."
SUMMARY = "The parcel is in locker 4417."
ANSWERS = {TASK: "Nine.", BIRD: "Wren.", FISH: "Perch.", TREE: "Alder."}
LONGEST = 80  # characters of a text; what is longer is the client's own prompt
WHOLE = ("content", "replacement_history", "uuids")  # other lists keep two entries
BULKY = (
    *("input_schema", "parameters", "format", "snapshot", "state", "thread_settings"),
    *("permission_profile", "internal_chat_message_metadata_passthrough", "retained_context"),
)


def script(calls):
    """`calls`: what the model does first, by what the person said."""
    waiting = dict(calls)

    def says(asked):
        if re.search("summar(y|ize)", asked.text[-3000:]) and not asked.text.endswith(TREE):
            return Says(SUMMARY)
        seen = "\n".join(asked.seen)
        words = max([*calls, *ANSWERS], key=seen.rfind)
        if words == TASK and asked.after_tool:
            return Says("The helper says nine.")
        return waiting.pop(words, None) or Says(ANSWERS.get(words, "Done."))

    return says


async def claude_code(client, provider):
    read = ("Read", {"file_path": str(client.project / NOTE)})
    task = {"description": "Count", "prompt": TASK, "run_in_background": False}
    provider.script = script(
        {
            READ: Says("I will look.", [read, ("Bash", {"command": "ls"})]),
            DELEGATE: Says(calls=[("Agent", task)]),
        }
    )
    client.env["ENABLE_PROMPT_CACHING_1H"] = "1"
    flags = ("--permission-mode", "default")
    for number, words in enumerate((READ, DELEGATE)):
        await client.say(words, bool(number), *flags)
    (log,) = client.home.glob(".claude/projects/*/*.jsonl")
    lines = map(json.loads, log.read_text().splitlines())
    back = [line["uuid"] for line in lines if line["type"] == "assistant"][-1]
    await client.say(BIRD, True, *flags)
    await client.say(FISH, False, *flags, "--resume", log.stem, "--resume-session-at", back)
    for words in ("/compact", TREE):
        await client.say(words, True, *flags)
    return client.home / ".claude/projects"


async def codex(client, provider):
    def collaborate(name, **arguments):
        return Says(calls=[(name, arguments)], extra_call_fields={"namespace": "collaboration"})

    read = {"type": "custom_tool_call", "id": "ctc_1", "input": Codex.reads_note.arguments}
    otherwise = script(
        {
            READ: Says("I will look.", [("exec", {})], extra_call_fields=read),
            DELEGATE: collaborate("spawn_agent", task_name="count", message=TASK),
        }
    )

    def says(asked):
        if asked.body["input"][-2].get("name") == "spawn_agent":
            return collaborate("wait_agent")
        return otherwise(asked)

    provider.script = says
    await client.converse(READ, DELEGATE)
    first = min(client.home.glob(".codex/sessions/**/*.jsonl"))
    session = json.loads(first.read_text().splitlines()[0])["payload"]["id"]
    await client.run("exec", "-c", "model_auto_compact_token_limit=100", "resume", session, TREE)
    return client.home / ".codex/sessions"


async def pi(client, provider):
    provider.script = script({READ: Says("I will look.", [("read", {"path": NOTE})])})
    rewind = """export default (pi) => pi.registerCommand("rewind", {handler: async (_, ctx) => {
        const asked = ctx.sessionManager.getBranch().filter((e) => e.message?.role === "user");
        await ctx.navigateTree(asked.at(-1).id, {summarize: true});
    }});"""
    client.write(".pi/agent/extensions/rewind.js", rewind)
    for number, words in enumerate((READ, BIRD, "/rewind")):
        await client.say(words, bool(number))
    compaction = {"keepRecentTokens": 5, "reserveTokens": 999_900}
    client.write(".pi/agent/settings.json", json.dumps({"compaction": compaction}))
    await client.say(FISH, True)
    client.write(".pi/agent/settings.json", "{}")
    await client.say(TREE, True)
    return client.home / ".pi/agent/sessions"


def shortened(value, key=""):
    """Without the vendor's prompts and schemas. A long text keeps its ends, for their tags."""
    if isinstance(value, dict):
        return {} if key in BULKY else {name: shortened(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [shortened(each) for each in (value if key in WHOLE else value[:2])]
    if key == "description" or (isinstance(value, str) and len(value) > LONGEST):
        return f"{value[:20]}…{value[-30:]}" if key != "description" else "…"
    return value


def store(logs, to, scratch):
    def without_paths(text):
        """The agents also name folders after the project's path, with dashes for some signs."""
        pattern = re.sub(r"\W|_", ".", scratch)
        return re.sub(pattern, lambda found: f"{found[0][0]}work", text)

    shutil.rmtree(to, ignore_errors=True)
    for log in [*logs.rglob("*.jsonl"), *logs.rglob("*.json")]:
        lines = map(json.loads, without_paths(log.read_text()).splitlines())
        kept = (each for each in lines if each.get("type") != "api-request-blob")  # all prompts
        texts = (json.dumps(shortened(each), separators=(",", ":")) for each in kept)
        copy = to / without_paths(str(log.relative_to(logs)))
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text("".join(f"{text}\n" for text in texts))


PLAYS = {
    "claude-code": (claude_code, ClaudeCode, Anthropic),
    "codex": (codex, Codex, lambda: OpenAIResponses(breakpoints=True)),
    "pi": (pi, Pi, lambda: Anthropic(thinking=False)),
}


async def main(names):
    for name in names:
        play, client, imitation = PLAYS[name]
        with tempfile.TemporaryDirectory() as scratch:
            async with imitation().running() as provider:
                logs = await play(client(Path(scratch), provider.url), provider)
            store(logs, LOGS / name, scratch)


if __name__ == "__main__":
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit(f"real clients must not reach a network:\n{__doc__}")
    raise_loopback()
    asyncio.run(main(sys.argv[1:] or PLAYS))
