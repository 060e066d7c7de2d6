import io
import re
import wave

import pytest
from openai.types.realtime import ResponseCreateEvent

from senter_proxy.answers.plugins.media.speech import Speech
from senter_proxy.policy.plugins import SpeechSettings

REALTIME = "gpt-realtime-2.1-mini"
ORDER = "Read this aloud: What is the capital of Peru? I am at gate 12."


@pytest.fixture
async def realtime(proxy, services):
    await proxy.switch_on(services.policy(speech={"model": REALTIME, "voice": "nova"}))


async def test_each_sentence_is_narrated_into_one_file(proxy, services, realtime):
    services.narrate = lambda text: text.replace("I am", "I'm").replace("12", "twelve")
    said = await proxy.chat().say(ORDER)
    async with proxy.http.get(re.search(r"\]\((http\S+)\)$", said.text)[1]) as reply:
        file = io.BytesIO(await reply.read())
    with wave.open(file) as sound:
        assert (sound.getframerate(), sound.getnframes()) == (24_000, 28 + 16)
    assert services.called("/v1/realtime", "GET")[0]["query"] == {"model": REALTIME}
    events = [
        ResponseCreateEvent.model_validate(c["body"]) for c in services.called("/v1/realtime", "WS")
    ]
    assert [event.response.audio.output.voice for event in events] == ["marin", "marin"]


@pytest.mark.parametrize(
    "narrate",
    [lambda _: "The capital of Peru is Lima.", lambda text: f"{text} It is Lima, of course.", None],
    ids=["answers", "adds", "fails"],
)
async def test_what_is_no_reading_goes_upstream(proxy, services, upstream, realtime, logs, narrate):
    services.narrate = narrate
    said = await proxy.chat().say(ORDER)
    assert (said.text, said.reason) == (upstream.DEFAULT, "plugin-failed")
    assert "Peru" not in str(logs)


async def test_a_policy_that_names_tts_1_still_speaks_once_that_is_refused(proxy, services):
    await proxy.switch_on(services.policy(speech={"model": "tts-1"}))
    services.retired = True
    assert "Listen" in (await proxy.chat().say(ORDER)).text
    assert services.called("/v1/realtime", "GET")[0]["query"] == {"model": REALTIME}


async def test_another_model_is_not_replaced(proxy, services):
    await proxy.switch_on(services.policy(speech={"model": "kokoro"}))
    services.retired = True
    assert (await proxy.chat().say(ORDER)).reason == "plugin-failed"
    assert not services.called("/v1/realtime")


@pytest.mark.parametrize(
    ("url", "model", "is_told"),
    [
        ("https://api.openai.com/v1", "tts-1", True),
        ("https://api.openai.com/v1", None, False),
        ("http://127.0.0.1:8880/v1", "tts-1", False),
    ],
)
async def test_only_those_who_ask_openai_for_tts_1_are_told_at_start(logs, url, model, is_told):
    settings = SpeechSettings(url=url, model=model, voice="alloy", api_key_env=None, piper=None)
    await Speech(settings).start()  # this calls no service
    assert ("6 January 2027" in str(logs)) == is_told
