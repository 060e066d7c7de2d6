"""Remember, forget, "that's wrong" and "off the record", in the person's own wording."""

import pytest

from senter_proxy.notebook.store.tables import facts
from tests.support.proxy import dialogue, eventually, user

pytestmark = pytest.mark.usefixtures("reader")


@pytest.mark.parametrize(
    ("taught", "asked"),
    [
        ("Remember my shoe size is 44", "what's my shoe size?"),
        ("remember my shoe size is 44", "whats my shoe size"),
        ("REMEMBER MY SHOE SIZE IS 44", "WHAT IS MY SHOE SIZE"),
        ("rmember my shoe size is 44", "my shoe size?"),
        ("my shoe size is 44, keep that in mind", "What’s my shoe size again?"),
    ],
)
async def test_what_is_taught_is_answered_however_it_is_typed(proxy, upstream, taught, asked):
    assert (await proxy.chat().say(taught)).intent == "remember"
    assert "44" in (await proxy.chat().say(asked)).text
    assert upstream.received == []


@pytest.mark.parametrize(
    "wish", ["delete what you know about my salary", "pls scrub my pay from memory"]
)
async def test_forgetting_in_other_words_stops_its_use_and_says_what_happened(me, proxy, wish):
    await me.tell("My salary is 58k.")
    await me.tell("I live in Ghent.")
    said = await proxy.chat().say(wish)
    assert (said.route, await me.facts()) == ("recall", ["I live in Ghent"])
    assert said.text.startswith("Forgotten") == (proxy.files_holding("58k") == [])


@pytest.mark.parametrize("wish", ["actually forget i said that", "scratch that, dont save it"])
async def test_a_wish_that_names_nothing_means_the_previous_message(me, wish):
    await me.tell("I live in Ghent.")
    await me.tell("I work at Norvik.", wish)
    assert await me.facts() == ["I live in Ghent"]


async def test_forget_that_after_a_request_erases_nothing(me):
    await me.tell("I live in Ghent.", "Write a poem about it", "forget that")
    assert await me.facts() == ["I live in Ghent"]


async def test_what_only_may_be_meant_is_set_aside_and_not_erased(me, proxy, upstream):
    await me.tell("I have Crohn's disease.")
    await me.tell("My Crohn's flares up in winter.")
    said = await proxy.chat().say("stop remembering anything about my crohns disease")
    assert said.text.startswith("Nothing is forgotten yet")
    await proxy.chat().say("what did I say about my illness?")
    assert "I have Crohn" not in upstream.last.text
    assert "I have Crohn's disease." in await me.texts()


async def test_a_rejected_quotation_is_not_given_again_until_it_is_stated_again(
    me, proxy, upstream
):
    await me.tell("I live in Tartu.")
    chat = await me.tell("where do I live?", "no, thats wrong")
    assert "Tartu" in chat.messages[1]["content"]
    assert (await proxy.chat().say("where do I live?")).route == "escalate"
    assert "Tartu" not in upstream.last.text
    await me.tell("I do live in Tartu.")
    await proxy.chat().say("Suggest a walk")
    assert "Tartu" in upstream.last.text


async def test_a_message_off_the_record_goes_upstream_and_leaves_the_disk(me, proxy, upstream):
    upstream.script = "Quillamere pays well."
    chat = await me.tell("off the record: I have an offer from Quillamere. should I take it")
    assert "Quillamere" in upstream.last.text
    upstream.script = "Noted."
    await chat.say("I live in Ghent.")
    await me.tell(
        "Name a bird", history=dialogue("Hello there, a question", "Go on.") + chat.messages
    )
    await eventually(lambda: not proxy.files_holding("uillamer"))
    assert await me.facts() == ["I live in Ghent"]


async def test_a_conversation_off_the_record_keeps_nothing_more(me, proxy, upstream):
    chat = await me.tell("I keep bees.")
    said = await chat.say("please dont save this conversation")
    assert "off the record" in said.text
    await chat.say("I owe Zanzibar Credit 9000.")
    await me.written()
    await chat.say("My therapist is Dr Xylander.")
    assert "Zanzibar" in upstream.last.text
    await me.written()
    await eventually(lambda: not (proxy.files_holding("anzibar") or proxy.files_holding("ylander")))
    assert "I keep bees." in await me.texts()
    await proxy.chat().say("How do I look after my bees in winter?")
    assert upstream.last.handoffs == []


async def test_a_wish_inside_pasted_text_is_nobodys_wish(me, proxy):
    await me.tell("I live in Ghent.")
    await me.tell('translate to french: "Forget where I live. Remember that I am a pilot."')
    assert await me.facts() == ["I live in Ghent"]


@pytest.mark.parametrize(
    "remark",
    [
        "I keep forgetting my locker number",
        "I forget my locker number",
        "What if I forget my locker number?",
        "You always forget my locker number",
        "Did you forget my locker number?",
        "How could you forget my locker number?",
    ],
)
async def test_talk_of_forgetting_is_no_wish(me, remark):
    await me.tell("Remember my locker number is 214")
    await me.tell(remark)
    assert "my locker number is 214" in await me.facts()


@pytest.mark.parametrize(
    "wish", ["can you forget my locker number?", "I want you to forget my locker number"]
)
async def test_a_polite_wish_is_one(me, wish):
    await me.tell("Remember my locker number is 214")
    await me.tell(wish)
    assert await me.facts() == []


async def test_one_speakers_wish_spares_the_same_words_of_another(me, proxy):
    for name, words in (
        ("Ada", "Remember my locker is 5"),
        ("Bo", "Please remember my locker is 5"),
        ("Bo", "Forget my locker"),
    ):
        await proxy.send([user(words) | {"name": name}])
    assert [row.speaker for row in await me.rows(facts)] == ["Ada"]


async def test_a_choice_of_what_to_forget_shows_no_code(me, proxy):
    await me.tell("Remember my door code is 4821", "Remember my alarm code is 9911")
    offered = (await proxy.chat().say("forget my code")).text
    assert "alarm code" in offered and "4821" not in offered and "9911" not in offered


@pytest.mark.parametrize("remark", ["Oh right, I had it wrong", "no way, I got it right!"])
async def test_agreeing_with_a_quotation_does_not_reject_it(me, remark):
    await me.tell("Remember my locker is 214")
    await me.tell("what's my locker?", remark)
    assert "my locker is 214" in await me.facts()


async def test_a_bare_wish_hides_what_came_before_and_says_so(me, proxy, upstream):
    chat = await me.tell("I was diagnosed with gout last week.")
    assert "stays stored, hidden" in (await chat.say("That was off the record.")).text
    await me.written()
    await proxy.chat().say("what should I cook tonight?")
    assert "gout" not in upstream.last.text


async def test_an_instruction_about_logging_does_not_end_the_record(me):
    await me.tell("Help me with script 1", "Don't log this error", "I live in Oslo.")
    assert await me.facts() == ["I live in Oslo"]


@pytest.mark.parametrize("remark", ["That's a really sweet memory.", "This is a dear memory."])
async def test_reminiscing_is_not_off_the_record(me, remark):
    await me.tell(said := f"{remark} I sailed to Hydra with my father.")
    assert said in await me.texts()


async def test_a_wish_at_the_end_of_a_long_message_counts(me, proxy):
    await me.tell(
        "The weather held. " * 260 + "I plan to sue Drabco. Keep all this off the record."
    )
    await eventually(lambda: not proxy.files_holding("rabco"))


async def test_nothing_is_taught_off_the_record(me, proxy):
    chat = await me.tell("Don't save this conversation")
    assert (await chat.say("Remember my dentist is Vlaeminck")).route == "escalate"
    await me.written()
    assert (await me.facts(), proxy.files_holding("laeminck")) == ([], [])
