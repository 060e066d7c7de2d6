"""What a test sees of a request, and what it has the model say, whatever the format."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Asked:
    text: str  # of the last user message that has any
    tools: list  # the names that the model may call now
    results: list  # the texts of the tool results that end the request
    body: dict
    seen: list  # every text that the model reads, history kept by the provider included

    @property
    def after_tool(self):
        return bool(self.results)


@dataclass(frozen=True)
class Says:
    text: str = ""
    calls: list = ()  # of (name, arguments)
    thought: str = "The request is clear, so I will answer it directly."  # "" for no thinking
    extra_message_fields: dict = field(default_factory=dict)
    extra_call_fields: dict = field(default_factory=dict)
    keep_alive: int = 0  # pings or comments, sent before a stream's first words
    fails: str = ""  # an error once generation has begun; a stream sends `text` first
    refuses: tuple = ()  # (status, message), in the provider's own envelope


DEFAULT = "Here is the provider's answer."


def calls_once(name, arguments=None, then=DEFAULT):
    """A script that calls a tool in each turn that offers it, and then answers."""

    def script(asked):
        if name in asked.tools and not asked.after_tool:
            return Says(calls=[(name, arguments or {})])
        return Says(then)

    return script
