import asyncio
import base64
import io
import re
import wave

import numpy as np
import pytest
from aiohttp import web

from senter_proxy.answers.plugins import service
from senter_proxy.notebook.store.tables import moments
from tests.support.proxy import dialogue, eventually, user
from tests.support.services import FLAC, MP3, MP4, PNG

FOX = "Generate an image of a red fox"


def address(said):
    return re.search(r"\]\((http\S+)\)$", said.text)[1]


async def downloaded(proxy, said):
    async with proxy.http.get(address(said), headers={"Origin": "https://chat.example"}) as reply:
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        return reply.content_type, await reply.read()


async def test_an_image_is_stored_served_and_known_to_later_escalations(
    proxy, services, upstream, monkeypatch
):
    monkeypatch.setenv("IMAGE_KEY", "their-key")
    await proxy.switch_on(services.policy(image={"model": "flux", "api_key_env": "IMAGE_KEY"}))
    said = await proxy.chat().say(FOX)
    assert re.fullmatch(rf"!\[a red fox\]\({proxy.url}/senter/media/\w{{32}}\.png\)", said.text)
    assert await downloaded(proxy, said) == ("image/png", PNG)
    (call,) = services.calls
    assert call["body"] == {"prompt": "a red fox", "model": "flux"}
    assert call["key"] == "Bearer their-key"
    assert [(m.origin, m.text) for m in await proxy.stored(moments)][-1] == ("plugin", said.text)
    await proxy.caught_up()
    await proxy.chat().say("Write a caption for the red fox picture from our earlier chat")
    assert address(said) in upstream.last.text


@pytest.mark.parametrize("name", ["0" * 32 + ".png", "..%2Fnotebook.db", ""])
async def test_only_a_files_own_address_serves_it(proxy, name):
    async with proxy.http.get(f"{proxy.url}/senter/media/{name}") as reply:
        assert reply.status == 404


async def test_an_image_given_by_url_is_fetched(proxy, services):
    services.made = {"url": "/files/made.png"}
    assert await downloaded(proxy, await proxy.chat().say(FOX)) == ("image/png", PNG)


async def test_the_oldest_files_go_when_the_cap_is_reached(proxy, services):
    await proxy.switch_on(services.policy(), media={"max_mb": 2.5 * len(PNG) / 2**20})
    said = [await proxy.chat().say(FOX) for _ in range(3)]
    kept = {path.name for path in proxy.home.media.iterdir()}
    assert (len(kept), address(said[-1]).rpartition("/")[2] in kept) == (2, True)
    await proxy.switch_on(services.policy(), media={"max_mb": 10 / 2**20})
    assert (await proxy.chat().say(FOX)).reason == "plugin-failed"


@pytest.mark.parametrize(
    "made", [{"b64_json": base64.b64encode(b"<svg onload='x()'/>").decode()}, {"b64_json": None}]
)
async def test_what_is_no_picture_goes_upstream(proxy, services, upstream, made):
    services.made = made
    said = await proxy.chat().say(FOX, stream=True)
    assert (said.text, said.reason) == (upstream.DEFAULT, "plugin-failed")


async def test_video_and_speech_from_openai_style_endpoints(proxy, services):
    film = await proxy.chat().say("Make a video of waves on a beach")
    assert await downloaded(proxy, film) == ("video/mp4", MP4)
    assert services.calls[0]["body"] == {"prompt": "waves on a beach"}
    chat = proxy.chat(*dialogue("Name a tree.", "**Oak** is [one](https://a.b).\n```\nx\n```"))
    assert await downloaded(proxy, await chat.say("Read that aloud")) == ("audio/mpeg", MP3)
    assert services.calls[-1]["body"] == {
        "model": "tts-1",
        "voice": "alloy",
        "input": "Oak is one.",
    }
    assert {call["key"] for call in services.calls} == {None}


@pytest.mark.parametrize(
    ("intent", "words", "prompt", "file"),
    [
        ("image", 'Make a picture of a "}}, \\1 %s sign', 'a "}}, \\1 %s sign', PNG),
        ("video", "Generate a video of a kite", "a kite", MP4),
        ("music", "Compose a calm piano melody", "calm piano melody", FLAC),
    ],
    ids=["image", "video", "music"],
)
async def test_a_comfyui_workflow_takes_the_words_as_data(
    proxy, services, intent, words, prompt, file
):
    flow = services.comfyui(proxy.home.path)
    await proxy.switch_on({intent: {key: value for key, value in flow.items() if value}})
    assert (await downloaded(proxy, await proxy.chat().say(words)))[1] == file
    nodes = services.called("/prompt")[0]["body"]["prompt"]
    assert nodes["6"]["inputs"] == {"text": f"{prompt}, sharp"}
    assert nodes["3"]["inputs"]["seed"] != 5
    services.fails = True
    assert (await proxy.chat().say(words)).reason == "plugin-failed"


@pytest.mark.parametrize(
    ("text", "mend"),
    [('{"nodes": [], "links": []}', "Export (API)"), ('{"1": {"class_type": "A"}}', "%prompt%")],
)
async def test_a_wrong_workflow_is_named_with_its_mend(proxy, tmp_path, text, mend):
    (tmp_path / "flow.json").write_text(text)
    await proxy.switch_on({"image": {"workflow": str(tmp_path / "flow.json")}})
    assert mend in (await proxy.health())["problems"]["plugin image"]
    assert (await proxy.chat().say(FOX)).reason == "plugin-unavailable"


def streamed(proxy, words):
    return proxy.post({"model": "m", "stream": True, "messages": [user(words)]})


@pytest.mark.parametrize("fails", [False, True])
async def test_a_long_job_shows_progress_and_keeps_the_stream_alive(
    proxy, services, upstream, streams_at_once, fails
):
    async with streamed(proxy, "Make a video of waves") as reply:
        assert b"Making the video" in await reply.content.readuntil(b"50%")
        await reply.content.readuntil(b"\n: working\n")
        services.fails = fails
        services.finish.set()
        rest = await reply.read()
    ending = b"did not finish: the service could not make the video." if fails else b".mp4)"
    assert ending in rest
    assert (rest.endswith(b"data: [DONE]\n\n"), upstream.received) == (True, [])


@pytest.mark.parametrize("queued", [False, True])
async def test_a_client_that_leaves_stops_its_own_job_and_no_other(
    proxy, services, streams_at_once, queued
):
    services.queued = queued
    await proxy.switch_on({"image": services.comfyui(proxy.home.path)})
    async with streamed(proxy, FOX) as reply:
        await reply.content.readuntil(b"25%")
        reply.close()
    await eventually(lambda: services.called("/queue", "POST") and not services.sockets)
    assert services.called("/queue", "POST")[0]["body"] == {"delete": ["job-1"]}
    assert [call["body"] for call in services.called("/interrupt")] == (
        [] if queued else [{"prompt_id": "job-1"}]
    )


@pytest.mark.parametrize(("lost", "route", "deletes"), [(2, "plugin", 0), (3, "escalate", 1)])
async def test_a_job_outlives_a_lost_poll_and_is_stopped_once_given_up(
    proxy, services, monkeypatch, lost, route, deletes
):
    def bad_gateway():
        if len(services.called("/v1/videos/video_1", "GET")) == lost:
            services.broken = None
        return web.Response(status=502)

    def accepted():
        services.broken = bad_gateway
        return web.json_response({"id": "video_1", "status": "queued"})

    monkeypatch.setattr(service, "RETRY_PAUSES_S", (0, 0))
    services.broken = accepted
    assert (await proxy.chat().say("Make a video of waves")).route == route
    assert len(services.called("/v1/videos/video_1", "DELETE")) == deletes


async def test_a_job_that_comfyui_has_dropped_is_not_waited_for(proxy, services):
    await proxy.switch_on({"image": services.comfyui(proxy.home.path)})
    services.finish.clear()
    services.dropped = True
    assert (await proxy.chat().say(FOX)).reason == "plugin-failed"


async def test_a_reload_closes_a_plugin_only_after_its_jobs(proxy, services):
    closed = asyncio.Event()

    async def close():
        closed.set()

    proxy.services.plugins.slots["image"].plugin.close = close
    services.finish.clear()
    saying = asyncio.create_task(proxy.chat().say(FOX))
    await eventually(lambda: services.calls)
    await proxy.switch_on(services.policy(image={"model": "another"}))
    await proxy.health()
    assert not closed.is_set()
    services.finish.set()
    assert (await saying).route == "plugin"
    await eventually(closed.is_set)


async def test_what_only_looks_like_a_commission_starts_no_job(proxy, services):
    music = {key: value for key, value in services.comfyui(proxy.home.path).items() if value}
    await proxy.switch_on(services.policy(music=music))
    look_alikes = (
        *("create an image for postgres 16", "make a comedy sketch about dentists"),
        *("paint me a picture of the economy", "give me a photo of Barack Obama"),
        *("generate an image of a fox if it's free", "make a video of a cat in Premiere"),
        *("I need a video about knots", "create a retry loop", "compose a song about rain"),
        *("create an image of an SD card", "make a clip of the first minute", "make a story beat"),
        *("read aloud: the file notes.txt", "speak: French", "tts: which engine is best?"),
    )
    assert [each for each in look_alikes if (await proxy.explain(each))["route"] == "plugin"] == []
    assert (await proxy.explain("make a techno track"))["route"] == "plugin"


async def test_a_power_is_not_read_aloud_as_one_number(proxy, services):
    await proxy.chat(*dialogue("Eight?", "**Yes**: 2**3.")).say("Read it aloud")
    assert services.calls[-1]["body"]["input"] == "Yes: 2**3."


async def test_a_refusal_before_any_progress_still_goes_upstream(proxy, services, upstream):
    services.broken = lambda: web.json_response({"error": {"message": "no"}}, status=429)
    said = await proxy.chat().say("Make a video of waves", stream=True)
    assert (said.text, said.route) == (upstream.DEFAULT, "escalate")


@pytest.mark.slow
async def test_piper_speaks_with_a_real_voice(proxy):
    await proxy.switch_on({"speech": {"piper": "en_US-ljspeech-medium"}})
    seconds = []
    for text in ("Mind the gap.", "Mind the gap. The doors are closing [[now]], so stand clear."):
        kind, sound = await downloaded(proxy, await proxy.chat().say(f"Read this aloud: {text}"))
        with wave.open(io.BytesIO(sound)) as wav:
            samples = np.frombuffer(wav.readframes(wav.getnframes()), np.int16)
            seconds.append(len(samples) / wav.getframerate())
        assert (kind.endswith("wav"), samples.std() > 500) == (True, True)
    assert 0.5 < seconds[0] < seconds[1] / 2
