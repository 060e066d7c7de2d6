"""What has been released stays: a name may be added to released_surface.json, never taken out."""

import dataclasses
import inspect
import json
import re
from pathlib import Path

from docs.write_reference import leaves, reference
from senter_proxy import plugin
from senter_proxy.policy.loading import VARIABLES
from senter_proxy.policy.rulebook import Clients, Context, GateRules, Intent, Rulebook
from tests.support.proxy import user

ROOT = Path(__file__).parents[1]


def keys_of(values, path=""):
    for key, value in values.items():
        yield path + key
        if isinstance(value, dict):
            yield from keys_of(value, f"{path}{key}.")


def python_names():
    for name in plugin.__all__:
        member = getattr(plugin, name)
        yield name
        if dataclasses.is_dataclass(member):
            yield from (f"{name}.{field.name}" for field in dataclasses.fields(member))
    for name, method in inspect.getmembers(plugin.Plugin, inspect.isroutine):
        if not name.startswith("_"):
            yield f"Plugin.{name}({', '.join(inspect.signature(method).parameters)})"


async def surface(proxy, settings):
    routes = proxy.server.application().router.routes()
    rule_sections = (Rulebook, Intent, Context, Clients, GateRules)
    reply = await proxy.send([user("hi")])
    return {
        "commands": [
            f"{path} {flag}" for path, each in leaves() for one in each.params for flag in one.opts
        ],
        "variables": list(VARIABLES),
        "policy": list(keys_of(settings.policy.model_dump(warnings=False))),
        "rules": [f"{each.__name__}.{key}" for each in rule_sections for key in each.model_fields],
        "routes": [f"{route.method} {route.resource.canonical}" for route in routes],
        "headers": [name for name in reply.headers if name.startswith("X-Senter")],
        "health": list(await proxy.health()),
        "explain": [*await proxy.explain("hi"), *await proxy.explain("Name a tide")],
        "python": list(python_names()),
    }


async def test_nothing_that_was_released_has_gone(proxy, settings):
    released = json.loads((ROOT / "tests/released_surface.json").read_text())
    present = await surface(proxy, settings)
    gone = {kind: set(names) - set(present[kind]) for kind, names in released.items()}
    assert (gone.keys(), any(gone.values())) == (present.keys(), False), gone


def test_the_reference_is_up_to_date():
    written = (ROOT / "docs/reference.md").read_text()
    assert written == reference(), "run docs/write_reference.py"


def test_the_manuals_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}

    broken = []
    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
