"""Marks for an upstream that caches only at them, by its bill."""

import pytest

from tests.support.billing import filler
from tests.support.providers import Says, calls_once, client_for
from tests.support.strict import assert_grows, instructions, twin

SYSTEM = instructions(3000)
AT_MARKS = {"anthropic": {}, "openrouter": {"marks": True}}


def marks(body):
    return str(body).count("cache_control")


async def bills(stage, clock, name, pauses, system=lambda turn: SYSTEM, **options):
    """The bodies that the proxy sent, and their bill over that of the same turns without it."""
    direct, bodies = twin(name, clock, **AT_MARKS.get(name, {})), []
    ours, theirs = stage.client(**options), client_for(direct, **options)
    for turn, pause in enumerate(pauses):
        clock.now += pause
        ours.system = theirs.system = system(turn)
        words = f"Describe hill number {turn}"
        stage.provider.script = direct.script = filler(words, 20)
        bodies += await stage.play(ours, words)
        assert (await theirs.say(words)).ok
    return bodies, stage.provider.bill(with_output=False) / direct.bill(with_output=False)


@pytest.mark.parametrize("name", AT_MARKS)
async def test_a_chat_gets_marks_once_it_is_likely_to_go_on(behind, clock, name):
    bodies, ratio = await bills(await behind(name, **AT_MARKS[name]), clock, name, [20] * 10)
    assert [bool(marks(each)) for each in bodies] == [False] * 2 + [True] * 8
    assert ratio < 0.45
    assert_grows(bodies)


@pytest.mark.parametrize(
    ("pauses", "system"),
    [([600] * 5, lambda turn: SYSTEM), ([20] * 5, lambda turn: f"It is 9:0{turn}. {SYSTEM}")],
    ids=["slow", "changing instructions"],
)
async def test_nothing_is_written_that_could_not_be_read(behind, clock, pauses, system):
    name = "anthropic-earlier"
    _, ratio = await bills(await behind(name), clock, name, pauses, system)
    assert ratio == 1


async def test_a_lost_write_is_not_risked_again_and_again(behind, clock):
    bodies, _ = await bills(await behind("anthropic"), clock, "anthropic", [600, 20, 20] * 3)
    assert sum(bool(marks(each)) for each in bodies) == 1


async def test_the_same_single_request_never_pays_for_a_write(behind):
    stage = await behind("anthropic")
    for _ in range(4):
        (body,) = await stage.play(stage.client(system=SYSTEM), "Describe a hill")
        assert not marks(body)


@pytest.mark.parametrize("style", ["top", "last", "claude-code"])
async def test_a_client_with_marks_of_its_own_is_left_alone(behind, clock, style):
    stage = await behind("anthropic")
    bodies, ratio = await bills(stage, clock, "anthropic", [20] * 4, marks=style)
    assert ratio == 1
    assert marks(bodies[-1]) == {"claude-code": 3}.get(style, 1)


@pytest.mark.parametrize("ttl", ["5m", "1h"])
async def test_a_client_that_marks_only_its_instructions_has_its_history_marked(behind, ttl):
    stage = await behind("anthropic")
    stage.provider.script = lambda asked: Says(calls=[("ls", {})] * (len(asked.seen) < 16))
    client = stage.client(tools={"ls": filler("files", 400)})
    mark = {"type": "ephemeral", "ttl": ttl}
    client.fields["system"] = [{"type": "text", "text": SYSTEM, "cache_control": mark}]
    attempts = await stage.attempts(client.say("Tidy the folder"))
    assert [marks(each.body) for each in attempts[:4]] == [1, 1, 2, 2]
    assert not any(each.error for each in attempts)
    assert stage.provider.charges[-1].cached > stage.provider.charges[3].cached


@pytest.mark.parametrize("ttl", ["5m", "1h"])
async def test_a_prefix_beyond_the_look_back_is_still_read(behind, ttl):
    stage = await behind("anthropic")
    client = stage.client(marks="last", ttl=ttl, system=SYSTEM)
    await stage.play(client, "Describe a hill")
    await stage.play(client, [{"type": "text", "text": f"Hill {n}"} for n in range(30)])
    assert stage.provider.charges[-1].cached > 3000


async def test_marks_can_be_switched_off(behind, clock):
    stage = await behind("anthropic")
    stage.configure(handoff={"cache_marks": False})
    assert (await bills(stage, clock, "anthropic", [20] * 4))[1] == 1


async def test_an_upstream_that_refuses_marks_gets_no_more(behind):
    stage = await behind("openrouter", marks=True)
    refusal = Says(refuses=(400, "Unknown parameter: cache_control"))
    stage.provider.script = lambda asked: refusal if marks(asked.body) else "A hill."
    client = stage.client(system=SYSTEM)
    attempts = [await stage.attempts(client.say(f"Describe hill {n}")) for n in range(5)]
    assert list(map(len, attempts)) == [1, 1, 2, 1, 1]


async def test_an_app_whose_conversations_are_short_pays_for_one_write_at_most(behind):
    stage = await behind("anthropic")
    stage.provider.script = calls_once("ls")
    for number in range(3):
        client = stage.client(system=SYSTEM, tools={"ls": "a.txt"})
        assert not any(
            marks(each.body) for each in await stage.attempts(client.say(f"List {number}"))
        )
    stage.provider.script, marked = "A hill.", 0
    for number in range(3):
        said = (f"Describe hill {number}", "Make it shorter", "Now as a poem")
        marked += sum(map(bool, map(marks, await stage.play(stage.client(system=SYSTEM), *said))))
    assert marked == 1
