"""What other languages call countries and large towns."""

from functools import cache

from senter_proxy.answers.plugins import places
from senter_proxy.answers.plugins.languages.language import ENGLISH, Language
from senter_proxy.answers.plugins.places import Place, folded


def with_a_clock(name: str, language: Language, conversation: str) -> tuple[Place, str] | None:
    """The place, and its name for the reply. In Spanish, Granada is a town and a country."""
    if language is ENGLISH:
        place = places.with_a_clock(name, conversation)
        return (place, places.in_full(place)) if place else None
    known = _names(language).get(folded(name), {})
    meanings = [*known, *[name] * (not known or bool(places.named(name)))]
    found = [places.with_a_clock(meaning, conversation) for meaning in meanings]
    place = found[0]
    if not place or not all(each and each.zone == place.zone for each in found):
        return None
    shown = next(iter(known.values()), place.name)
    if place.kind == "town":
        return place, f"{shown}, {place.state or _countries(language)[place.country]}"
    return place, language.phrases.most_of.format(shown) if place.has_other_zones else shown


@cache
def _countries(language: Language) -> dict[str, str]:
    from babel import Locale

    return dict(Locale(language.code).territories)


@cache
def _names(language: Language) -> dict[str, dict[str, str]]:
    """By the folded name: each English name that it may mean, and how it is written."""
    from babel import Locale

    english = places.country_names()
    pairs = [
        (name, english[code]) for code, name in _countries(language).items() if code in english
    ]
    for zone, names in Locale(language.code).time_zones.items():
        town = zone.rpartition("/")[2].replace("_", " ")
        if "city" in names and places.towns(town):
            pairs.append((names["city"], town))
    found: dict[str, dict[str, str]] = {}
    for name, meaning in (*pairs, *language.places.items()):
        found.setdefault(folded(name), {})[meaning] = name
    return found
