"""The keys of the files under rules/, and matching against them."""

from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from senter_proxy.language.text import normalise
from senter_proxy.policy.patterns import Pattern, Phrase
from senter_proxy.policy.section import Name, Section

Text = Annotated[str, Field(min_length=1)]
Normalised = Annotated[Text, AfterValidator(normalise)]


def _plain_text_is_a_reply(reply: Any) -> Any:
    return {"say": reply} if isinstance(reply, str) else reply


class CannedReply(Section):
    say: Text
    when: Pattern | None = None


class Translation(Section):
    phrases: tuple[Normalised, ...]
    say: Text


class Intent(Section):
    patterns: tuple[Pattern, ...] = ()
    examples: tuple[Annotated[Text, Field(max_length=300)], ...] = ()
    vocabulary: tuple[Phrase, ...] = ()
    replies: tuple[Annotated[CannedReply, BeforeValidator(_plain_text_is_a_reply)], ...] = ()
    languages: dict[str, Translation] = Field(default_factory=dict)
    unless: tuple[Pattern, ...] = ()
    client_tools: tuple[Pattern, ...] = ()
    unsafe_after: tuple[Pattern, ...] = ()
    unsafe_here_after: tuple[Pattern, ...] = ()

    def translation_for(self, normalised: str) -> Translation | None:
        known = self.languages.values()
        return next((each for each in known if normalised in each.phrases), None)


class Context(Section):
    never_local: tuple[Pattern, ...] = ()
    declines: tuple[Pattern, ...] = ()
    open_invitations: tuple[Pattern, ...] = ()
    proposals: tuple[Pattern, ...] = ()
    harmless_instructions: tuple[Pattern, ...] = ()
    binding_instructions: tuple[Pattern, ...] = ()
    stock_tools: frozenset[Name] = frozenset()
    dictates_form: tuple[Pattern, ...] = ()
    simple_questions: tuple[Pattern, ...] = ()
    never_simple: tuple[Pattern, ...] = ()


class Wrapper(Section):
    opens: Text
    closes: Text | None = None  # None: to the end of the message
    is_attachment: bool = False  # it stays in the history, and is stored with its message
    is_source: bool = False  # the answer may rest on it, but it is not stored


class HeaderRule(Section):
    header: Annotated[Name, AfterValidator(str.lower)]
    match: Pattern


def _field_path(path: str) -> str:
    if any(not name or name != name.strip() for name in path.split(".")):
        raise ValueError("must be names with dots between them, as in metadata.user_id")
    return path


FieldPath = Annotated[Name, AfterValidator(_field_path)]


class UserField(Section):
    path: FieldPath
    beside: tuple[Name, ...] = ()  # its neighbours, which tell one app's field from another's


def _plain_text_is_a_path(field: Any) -> Any:
    return {"path": field} if isinstance(field, str) else field


class RotatingToken(Section):
    opens: Text
    known_by: Annotated[tuple[FieldPath, ...], Field(min_length=1)]


class SessionUser(Section):
    """An app that sends a conversation's id where the user belongs."""

    name: Name
    match: Pattern
    prompt: Pattern | None = None
    tool: Pattern | None = None

    @model_validator(mode="after")
    def _tells_the_app(self) -> Self:
        if not (self.prompt or self.tool):
            raise ValueError("needs `prompt` or `tool`, or other apps' users would be joined too")
        return self


class Clients(Section):
    conversation_headers: tuple[Name, ...] = ()
    conversation_fields: tuple[FieldPath, ...] = ()
    user_headers: tuple[Name, ...] = ()
    user_fields: tuple[Annotated[UserField, BeforeValidator(_plain_text_is_a_path)], ...] = ()
    session_users: tuple[SessionUser, ...] = ()
    rotating_tokens: tuple[RotatingToken, ...] = ()
    wrappers: tuple[Wrapper, ...] = ()
    instructions: tuple[Text, ...] = ()
    injected: tuple[Text, ...] = ()
    injected_with_reply: tuple[Text, ...] = ()
    summaries: tuple[Text, ...] = ()
    system_notes: tuple[Pattern, ...] = ()
    housekeeping: tuple[Pattern, ...] = ()
    housekeeping_headers: tuple[HeaderRule, ...] = ()
    subagents: tuple[Text, ...] = ()
    subagent_headers: tuple[HeaderRule, ...] = ()
    temporary_headers: tuple[HeaderRule, ...] = ()
    counts_context: tuple[Pattern, ...] = ()
    never_shortened: tuple[Pattern, ...] = ()

    @property
    def header_rules(self) -> tuple[HeaderRule, ...]:
        return (*self.housekeeping_headers, *self.subagent_headers, *self.temporary_headers)


class GateRules(Section):
    explicit_public_web_instruction: tuple[Pattern, ...] = ()
    live_public_fact: tuple[Pattern, ...] = ()
    volatile_public_fact: tuple[Pattern, ...] = ()
    bounded_transform: tuple[Pattern, ...] = ()
    bounded_structured_transform: tuple[Pattern, ...] = ()
    local_file_or_repo: tuple[Pattern, ...] = ()
    connected_app_data: tuple[Pattern, ...] = ()
    may_need_the_web: tuple[Pattern, ...] = ()
    may_be_hard: tuple[Pattern, ...] = ()
    web_tools: tuple[Name, ...] = ()


class Rulebook(Section):
    intents: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Intent] = Field(default_factory=dict)
    padding: frozenset[Normalised] = frozenset()
    context: Context = Context()
    clients: Clients = Clients()
    gates: GateRules = GateRules()

    @cached_property
    def examples(self) -> dict[str, tuple[str, str]]:
        """Intent and wording by normalised text. `other` wins a tie, as escalating is safe."""
        names = sorted(self.intents, key=lambda name: name == "other")
        return {
            normalise(example): (name, example)
            for name in names
            for example in self.intents[name].examples
        }
