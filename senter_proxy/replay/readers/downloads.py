"""The conversations in an assistant's export as it was downloaded, for the notebook."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from senter_proxy.failure import Quotable
from senter_proxy.replay.readers.conversation import Conversation
from senter_proxy.replay.readers.exports import exported
from senter_proxy.replay.readers.files import files_at
from senter_proxy.replay.readers.json_values import values_in
from senter_proxy.replay.readers.problems import Problems

_CONVERSATIONS = re.compile(r"(^|/)conversations[^/]*$")
_UNKNOWN = "not a conversation of ChatGPT, Claude or Open WebUI"


@dataclass
class Download:
    conversations: list[Conversation] = field(default_factory=list)
    damage: list[str] = field(default_factory=list)  # files and conversations that are lost
    omissions: list[str] = field(default_factory=list)  # single messages of an unknown kind


def read_download(path: Path) -> Download:
    download = Download()
    files = list(files_at(path, download.damage))
    # Beside those, ChatGPT's zip holds whatever the person has uploaded.
    for file in [each for each in files if _CONVERSATIONS.search(each.label)] or files:
        for place, item in values_in(file.raw, file.problems):
            here = file.problems.at(place)
            with here.caught(_UNKNOWN):
                omissions = Problems(download.omissions, here.where)
                conversation = exported(item, omissions, with_attachments=False)
                if conversation is None:
                    raise Quotable(_UNKNOWN)
                if any(message["role"] == "user" for message in conversation.messages):
                    download.conversations.append(conversation)
    return download
