from hypothesis import given
from hypothesis import strategies as st

from senter_proxy.answers.plugins.hosting.host import BUILT_IN

WORDS = """what time is it in the date 3 0 1/2 days ago from now , km c f convert to how many a
oz cups ' " utc+ 99999 tokyo tomorrow - draw search online for : read that aloud seconds sq"""


@given(st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join))
def test_no_jumble_makes_a_reader_raise(words):
    assert all(isinstance(plugin.recognises(words), bool) for plugin in BUILT_IN)


async def test_the_policy_sets_the_owners_clock_and_can_switch_a_plugin_off(proxy):
    proxy.configure(locale={"time_zone": "asia/tokyo"}, plugins={"convert": False})
    assert (await proxy.explain("what time is it?"))["answer"].endswith(" JST.")
    off = await proxy.explain("5 km in miles")
    assert (off["route"], off["intent"], off["reason"]) == ("escalate", "convert", "plugin-off")


async def test_ok_after_a_plugins_answer_is_ours_to_acknowledge(proxy, upstream):
    await proxy.switch_on({})
    chat = proxy.chat()
    assert (await chat.say("5 km in miles", stream=True)).text == "5 km ≈ 3.10686 mi"
    assert (await chat.say("ok")).intent == "ack"
    assert not upstream.received
