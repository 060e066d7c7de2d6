""" "Off the record". It is carried out as the message is stored; this only says what that does."""

from senter_proxy.answers.answer import Answer, Question
from senter_proxy.language.gist import is_pleasantry
from senter_proxy.language.tags import Role
from senter_proxy.notebook.learning.reading import all_off_the_record, off_the_record

FROM_NOW = "From here on, this conversation is off the record: my notebook keeps none of it."
EARLIER = (
    " What was said before stays stored, hidden from your other conversations. To erase that too,"
    " use `senter-proxy notebook forget`."
)


async def acknowledge(question: Question) -> Answer | None:
    tagged = question.tagged
    if not tagged or question.notebook.problem or not all_off_the_record(tagged):
        return None
    if not off_the_record(tagged):
        return None
    if not all(is_pleasantry(p.text) for p in tagged.besides(Role.OFF_RECORD, Role.ALL_OFF_RECORD)):
        return None
    return Answer(FROM_NOW + EARLIER * bool(question.turn.history))


def could_have_written(text: str) -> bool:
    return text.startswith(FROM_NOW)
