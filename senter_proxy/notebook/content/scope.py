"""Whether an owner's conversations share one memory."""

from senter_proxy.policy.schema import Notebook


def is_apart(settings: Notebook, exposed: bool, is_a_person: bool) -> bool:
    # Replicas must agree whatever each listens on, and a balancer's clients may be anyone.
    serves_anyone = exposed or settings.database_url is not None
    strangers = settings.scope == "auto" and serves_anyone and not is_a_person
    return strangers or settings.scope == "conversation"


def scope_notice(settings: Notebook, exposed: bool) -> str | None:
    """None where no conversation is kept apart."""
    if is_apart(settings, exposed, is_a_person=True):
        return "memory is kept per conversation, as notebook.scope says"
    if is_apart(settings, exposed, is_a_person=False):
        return (
            "memory is kept per conversation for requests that name no user; "
            "see notebook.scope, and `personal` in access.client_keys"
        )
    return None
