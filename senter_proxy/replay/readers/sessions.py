"""Telling what a file holds, and putting the requests of all files in order."""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from senter_proxy.language.text import well_formed
from senter_proxy.replay.readers import data_sets, recordings
from senter_proxy.replay.readers.agents import rows
from senter_proxy.replay.readers.agents.calls import Call, Log, requests_for
from senter_proxy.replay.readers.agents.known import AGENTS, Agent
from senter_proxy.replay.readers.conversation import Conversation
from senter_proxy.replay.readers.exports import exported
from senter_proxy.replay.readers.files import File, files_at
from senter_proxy.replay.readers.json_values import values_in
from senter_proxy.replay.readers.problems import Problems
from senter_proxy.replay.readers.requests import Reading, Request
from senter_proxy.turn import Json

_WHOLE = {"messages", "conversations", "body"}  # a row, whatever other keys it has
_SHARD = re.compile(r"(?<=conversations)-\d+(?=\.json)")


def read_sessions(path: Path) -> Reading:
    """A file, or all in a folder or a zip. What cannot be read is listed."""
    reading = Reading()
    seen: set[Hashable] = set()
    for file in files_at(path, reading.problems):
        reading.requests += [
            replace(each, session=well_formed(each.session), owner=well_formed(each.owner))
            for each in _in_file(file, reading, seen)
        ]
    # An owner's conversations run in the order of their clock, since they share a memory.
    first_seen = {
        owner: n for n, owner in enumerate(dict.fromkeys(r.owner for r in reading.requests))
    }
    reading.requests.sort(key=lambda request: (first_seen[request.owner], request.time))
    return reading


def _in_file(file: File, reading: Reading, seen: set[Hashable]) -> Iterator[Request]:
    logs: list[tuple[Agent, list[Any]]] = []  # several, where files have been joined
    for place, item in values_in(file.raw, file.problems):
        may_open = isinstance(item, dict) and _WHOLE.isdisjoint(item)
        if may_open and not (logs and logs[-1][0].wrote(item)):
            logs += [(each, []) for each in AGENTS if each.wrote(item)][:1]
        if logs:
            logs[-1][1].append((place, item))
            continue
        with file.problems.at(place).caught("not a session in any known form"):
            yield from list(_in_item(item, file.label, place, file.problems.at(place)))
    for agent, lines in logs:
        log = Log()
        agent.read(lines, log, file.problems)
        # A session that was forked or resumed starts with a copy of calls that were billed once.
        reading.asides += [billed for key, billed in log.asides.items() if key not in seen]
        calls: list[Call] = [call for call in log.calls if call.key not in seen]
        seen.update(log.asides, (call.key for call in calls))
        with file.problems.caught(f"not a log of {agent.name}'s in any known form"):
            yield from list(requests_for(calls, file.label, agent.name))


def _in_item(item: Json, file: str, place: str, problems: Problems) -> Iterable[Request]:
    name = f"{file}:{place}"
    if "senter_recording" in item:
        return [recordings.recorded(item, file)]
    if conversation := exported(item, problems):
        return _turns(conversation, name, _SHARD.sub("", file) + conversation.person)
    if "body" in item:
        return [recordings.bare(item, name)]
    conversation = data_sets.conversation_in(item)
    billed = data_sets.billed_in(item, conversation.messages)
    if any(billed):
        session = f"{name} {conversation.title}".strip()
        return requests_for(list(rows.calls_in(conversation, billed)), session, name)
    return _turns(conversation, name, name)


def _turns(conversation: Conversation, name: str, owner: str) -> Iterator[Request]:
    session, messages = f"{name} {conversation.title}".strip(), conversation.messages
    for end, time in conversation.asked():
        body = {"model": "default"} | conversation.fields | {"messages": messages[:end]}
        yield Request(session, owner, time, body, messages[end] if end < len(messages) else None)
