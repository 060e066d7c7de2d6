"""Asking the plugins that need no service, at a fixed time."""

from datetime import datetime
from zoneinfo import ZoneInfo

from senter_proxy.answers.plugins.clock.clock import Date, Time
from senter_proxy.answers.plugins.convert.converter import Convert
from senter_proxy.plugin import Ask, PluginSettings

# The night on which Berlin's clocks go forward.
NOW = datetime(2027, 3, 27, 23, 30, tzinfo=ZoneInfo("Europe/Berlin"))


async def answer(words, units=None, earlier="", has_tools=False, now=NOW):
    ask = Ask(words, now, earlier, earlier and "I see.", has_tools, units, None)
    plugin = next((each for each in (Time, Date, Convert) if each.recognises(words)), None)
    return plugin and await plugin(PluginSettings()).read(ask)
