"""How many requests the plugins answer, how many of those rightly, and how quickly.

    uv run python benchmarks/plugins.py DATA_FOLDER [--split train] [--misses]

No service is called but a stand-in for Open-Meteo that knows every name that it is asked for, so
the weather figures measure the reading of the sentence and nothing else.
"""

import asyncio
import hashlib
import json
import re
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from statistics import median

from aiohttp import web
from harness import HERE, OFFLINE_TOKENS, arguments, is_there, percentile, rows, settings, share
from scoring import Score

from senter_proxy.answers.plugins.places import folded, regions
from senter_proxy.replay.replayer import replaying
from senter_proxy.turn import Inbound

NOW = datetime(2027, 3, 10, 15, 30, tzinfo=UTC)  # the cases' expected answers assume it
HOME = "Hometown"
OFFLINE = ("time", "date", "calculate", "convert")
PLACE_SLOTS = ("city", "geographic_poi", "state", "country")
# Model-labelled: a row's time is certainly past a 16-day forecast from NOW.
TOO_FAR = re.compile(
    r"\b(months?|years?|20(?!27)\d\d|jan|feb|apr|may|jun|jul|aug|sep|oct|nov|dec"
    r"|january|february|april|june|july|august|september|october|november|december|summer|fall|winter"
    r"|autumn|(1[6-9]|[2-9]\d|\d{3}) days|([3-9]|\d\d+|three|four|five|six|seven|eight|nine|ten"
    r"|\w+teen) weeks)\b",
    re.I,
)


class AnyPlace:
    def __init__(self):
        self.slots, self.asked = {}, None

    async def search(self, request):
        self.asked = request.query["name"]
        state = next(iter(regions(self.slots.get("state", ""))), None)
        place = {
            "name": self.asked,
            "population": 20_000,
            "admin1": state.name if state else self.slots.get("state", ""),
            "country": self.slots.get("country", ""),
            "country_code": state.country if state else "",
        }
        return web.json_response({"results": [place]})

    async def forecast(self, request):
        hours = [NOW.replace(hour=0, minute=0) + timedelta(hours=n) for n in range(16 * 24)]
        hourly = {name: [1] * len(hours) for name in request.query["hourly"].split(",")}
        return web.json_response(
            {
                "utc_offset_seconds": 0,
                "current": dict.fromkeys(request.query["current"].split(","), 1),
                "hourly": hourly | {"time": [f"{hour:%Y-%m-%dT%H:%M}" for hour in hours]},
            }
        )


class Asker:
    def __init__(self, replayer):
        self.pipeline, self.settings, self.offline_ms = replayer.pipeline, replayer.settings, []

    async def plan(self, body, run_jobs=False):
        self.pipeline.runs_jobs = run_jobs
        inbound = Inbound(json.dumps(body).encode(), {}, NOW.timestamp())
        started = time.perf_counter()
        plan = await self.pipeline.plan(inbound, self.settings)
        if plan.decision.route == "plugin" and plan.decision.intent in OFFLINE:
            self.offline_ms.append((time.perf_counter() - started) * 1000)
        return plan


def said(row):
    return row["messages"][-1]["content"]


async def weather(asker, service, labelled, misses):
    count = Counter()
    for row in (row for row in labelled if row.get("slots") is not None):
        service.slots = slots = row["slots"]
        plan = await asker.plan({"messages": row["messages"]}, run_jobs=True)
        answered, too_far = plan.generated is not None, TOO_FAR.search(slots.get("timeRange", ""))
        meant = next((slots[slot] for slot in PLACE_SLOTS if slot in slots), HOME)
        right = answered and folded(service.asked) == folded(meant)
        for group in ["city", "near city"][: 1 if too_far else 2] if "city" in slots else []:
            count.update({group: 1, f"{group} answered": answered})
        count.update(answered=answered, right=right, far=bool(too_far))
        count.update(far_answered=bool(too_far) and answered)
        if misses and (answered != right or ("city" in slots and answered == bool(too_far))):
            print(f"  [{service.asked if answered else plan.decision.reason}] {said(row)}")
    print("weather: place right", share(count["right"], count["answered"]))
    print("  rows that name a city, answered", share(count["city answered"], count["city"]))
    print("  of those not past the range", share(count["near city answered"], count["near city"]))
    print("  rows past the range, answered", share(count["far_answered"], count["far"]))


async def computed(asker, labelled, misses):
    """`computed.json` has each row's right answer by a hash of its text; null if it has none."""
    expected = json.loads((HERE / "cases/computed.json").read_text())
    for intents in (("time", "date"), ("calculate", "convert")):
        count = Counter()
        for row in (row for row in labelled if row["intent"] in intents):
            key = hashlib.sha256(said(row).encode()).hexdigest()[:10]
            plan = await asker.plan({"messages": row["messages"]})
            answer, right = plan.answer and plan.answer.text, expected.get(key)
            wrong = bool(answer) and key in expected and not re.search(right or "$^", answer)
            count.update(rows=1, computable=bool(right), answered=bool(answer), wrong=wrong)
            count.update(unlabelled=key not in expected, computed=bool(right and answer))
            if misses and (wrong or not answer or key not in expected):
                print(f"  {key} [{answer or plan.decision.reason}] {said(row)}")
        print(
            f"{' and '.join(intents)}: answered {share(count['answered'], count['rows'])}; of the "
            f"computable {share(count['computed'], count['computable'])}; "
            f"wrong {count['wrong']:d}; unlabelled {count['unlabelled']:d}"
        )


async def others(asker, labelled, misses):
    wrong = 0
    for row in (needing := [row for row in labelled if row["intent"] == "other"]):
        decision = (await asker.plan({"messages": row["messages"]})).decision
        wrong += decision.route == "plugin"
        if misses and decision.route == "plugin":
            print(f"  [{decision.intent}] {said(row)}")
    print("other rows taken by a plugin, with all switched on:", share(wrong, len(needing)))


async def hard_cases(asker, path):
    cases = [case for case in rows(path) if case["kind"] == "compute" and case["expect"] == "local"]
    answers = [(await asker.plan(case["body"])).answer for case in cases]
    passed = [a and re.search(c["reply_has"], a.text) for a, c in zip(answers, cases, strict=True)]
    print(f"{path.name}: compute rows", share(sum(map(bool, passed)), len(cases)))


def is_right(case, plan):
    if case["expect"] == "upstream" or not plan.answer:
        return False
    if not plan.answer.job:
        return bool(re.search(case.get("reply_has", "$^"), plan.answer.text))
    subject = case.get("subject") or (case.get("place") or HOME).split(",")[0].split()[0]
    return plan.decision.intent == case["expect"] and folded(subject) in folded(
        repr(plan.answer.job.args)
    )


async def written_cases(asker, path, misses):
    score = Score()
    for case in rows(path):
        tools = [{"type": "function", "function": {"name": name}} for name in case.get("tools", ())]
        messages = [*case.get("history", ()), {"role": "user", "content": case["said"]}]
        plan = await asker.plan({"messages": messages, "tools": tools})
        expect = "upstream" if case["expect"] == "upstream" else "local"
        fine = score.add(expect, plan.decision.route.is_local, is_right(case, plan))
        if misses and not fine:
            what = plan.answer and (plan.answer.text or f"{plan.decision.intent} job")
            print(f"  [{'WRONG ' + what if what else plan.decision.reason}] {case}")
    print(f"{path.name}: {score}")


async def main():
    parser = arguments(__doc__)
    parser.add_argument("--split", default="dev", choices=["dev", "train"])
    parser.add_argument("--misses", action="store_true", help="list them, except held-out ones")
    parser.add_argument("--quick", action="store_true", help="leave out the `other` rows")
    given, service, app = parser.parse_args(), AnyPlace(), web.Application()
    app.add_routes([web.get("/search", service.search), web.get("/forecast", service.forecast)])
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    plugins = {name: {"url": url} for name in ("search", "image", "video", "speech")} | {
        "weather": {"enabled": True, "forecast_url": url, "geocoding_url": url},
        "music": {"workflow": str(HERE / "cases/workflow.json"), "comfyui_url": url},
    }
    locale = {"time_zone": "UTC", "home": HOME}
    async with replaying(settings(tokens=OFFLINE_TOKENS, locale=locale, plugins=plugins)) as ours:
        asker, labelled = Asker(ours), rows(given.data / f"routing-{given.split}.jsonl")
        await weather(asker, service, labelled, given.misses)
        if given.split == "dev":
            await computed(asker, labelled, given.misses)
        if is_there(path := given.data / "hard-cases.jsonl"):
            await hard_cases(asker, path)
        await written_cases(asker, HERE / "cases/plugins-tuning.jsonl", given.misses)
        if given.split == "dev":
            await written_cases(asker, HERE / "cases/plugins-held-out.jsonl", misses=False)
        if not given.quick:
            await others(asker, labelled, given.misses)
        times = asker.offline_ms
        print(
            f"offline plugins, {len(times)} answers: median {median(times):.1f} ms, "
            f"p95 {percentile(times, 0.95):.1f} ms, slowest {max(times):.1f} ms"
        )
    await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(main())
