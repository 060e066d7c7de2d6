"""Whether a request meets the conditions of a dispatch rule."""

from dataclasses import dataclass

from propcache import cached_property

from senter_proxy.dispatch import examples
from senter_proxy.dispatch.model_names import is_among, spellings_of
from senter_proxy.language.text import edges, well_formed
from senter_proxy.models.roster import Models
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.wiring.rules import DispatchRule
from senter_proxy.routing import guards
from senter_proxy.routing.escalation import EDGE
from senter_proxy.routing.gates import tier
from senter_proxy.routing.gates.task import EDGE as TASK_EDGE
from senter_proxy.routing.gates.task import Task
from senter_proxy.turn import Inbound, Json, Turn
from senter_proxy.wire.asker import Asker, asker_of
from senter_proxy.wire.coding import Unreadable
from senter_proxy.wire.formats import read_body

SURE = 0.9  # of the tier gate's estimate


@dataclass(frozen=True)
class Request:
    inbound: Inbound
    settings: Settings
    turn: Turn | None = None  # None where it is no conversation, or has not been read as one
    is_chat: bool = True  # by its route

    @cached_property
    def body(self) -> Json | None:
        try:
            return self.turn.body if self.turn else read_body(self.inbound, self.settings)
        except Unreadable:
            return None

    @cached_property
    def model(self) -> str:
        named = self.turn.model if self.turn else (self.body or {}).get("model")
        return well_formed(named) if isinstance(named, str) else self.inbound.deployment

    @cached_property
    def _asker(self) -> Turn | Asker:
        return self.turn or asker_of(self.inbound, self.body or {}, self.settings)

    @property
    def user(self) -> str:
        return self._asker.user

    @property
    def owner(self) -> str:
        return self._asker.owner_key


def is_addressed_by(rule: DispatchRule, request: Request) -> bool:
    """The conditions on its model and its owner."""
    # Another spelling of the name must not get round a private rule.
    models = spellings_of(request.model) if rule.private else [request.model]
    is_model = not rule.model or any(is_among(each, rule.model) for each in models)
    return is_model and (not rule.owner or is_among(request.user, rule.owner))


def has_the_shape(rule: DispatchRule, request: Request, models: Models) -> bool:
    """The conditions on the kind and size of its turn."""
    turn, wanted = request.turn, (rule.housekeeping, rule.attachments, rule.tier)
    if wanted == (None, None, None) and not (rule.min_tokens or rule.max_tokens):
        return True
    if turn is None:
        return False
    clients = request.settings.rules.clients
    return (
        (rule.housekeeping is None or guards.is_housekeeping(turn, clients) == rule.housekeeping)
        and (rule.attachments is None or _has_attachments(turn, rule.attachments))
        and (rule.tier is None or _tier_of(turn, request.settings) == rule.tier)
        and (not rule.min_tokens or models.tokens.of_prompt(turn) >= rule.min_tokens)
        and (not rule.max_tokens or models.tokens.of_prompt(turn) <= rule.max_tokens)
    )


async def is_about(rule: DispatchRule, words: str, models: Models) -> bool:
    """The conditions on what the person has just said."""
    if rule.match and not rule.match.found_in(edges(words, EDGE)):
        return False
    return not rule.examples or await examples.resemble(rule, examples.request_in(words), models)


def _has_attachments(turn: Turn, wanted: bool | tuple[str, ...]) -> bool:
    """Anywhere in the history, as all of it is sent again."""
    kinds = {each.kind for said in turn.messages for each in said.attachments}
    return bool(kinds) == wanted if isinstance(wanted, bool) else not kinds.isdisjoint(wanted)


def _tier_of(turn: Turn, settings: Settings) -> str | None:
    """None where it is in doubt, since a hard task must not go to a weak model."""
    if not turn.words:
        return None
    verdict = tier.judge(Task.of(turn.words), settings.rules.gates, bool(turn.history))
    if verdict.decision == "strong":
        return "strong"
    # The estimate reads these words alone, and "do it" may stand for anything.
    is_whole_task = not (turn.history or turn.tools) and len(turn.words) <= TASK_EDGE
    is_sure = verdict.reason in tier.FAST or (is_whole_task and verdict.confidence >= SURE)
    return "fast" if is_sure and not turn.latest.attachments else None
