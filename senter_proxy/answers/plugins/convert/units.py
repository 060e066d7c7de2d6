"""The names that people give to units, and pint's for them.

pint's own parser is too willing for chat: it reads "c" as the speed of light and "mb" as millibarn.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    label: str
    pint: str

    def counted(self, amount: str) -> str:
        is_word = re.search("[a-z]{3}s$", self.label)
        return f"{amount} {self.label[:-1] if is_word and amount == '1' else self.label}"


_PREFIXES = {"": "", "kilo": "k", "centi": "c", "milli": "m", "deci": "d", "nano": "n"}
_PER_HOUR = "(?: per | an |/)h(?:ou)?r?"
# A pattern for the singular, the label to show, and pint's name.
_EXACT = [
    *((f"{full}met(?:er|re)|{p}m", f"{p}m", f"{full}meter") for full, p in _PREFIXES.items()),
    *((f"{full}lit(?:er|re)|{p}l", f"{p}L", f"{full}liter") for full, p in _PREFIXES.items()),
    ("micron|micromet(?:er|re)", "µm", "micrometer"),
    ('inch|inche|in|"', "in", "inch"),
    ("foot|feet|ft|'", "ft", "foot"),
    ("yard|yd", "yd", "yard"),
    ("mile|mi", "mi", "mile"),
    ("nautical mile", "nmi", "nautical_mile"),
    ("light[ -]year", "light years", "light_year"),
    ("gram|gramme|g", "g", "gram"),
    ("kilogram|kilo|kg", "kg", "kilogram"),
    ("milligram|mg", "mg", "milligram"),
    ("tonne|metric ton", "t", "metric_ton"),
    ("(?:short|us) ton", "short tons", "short_ton"),
    ("(?:long|imperial) ton", "long tons", "long_ton"),
    ("pound|lb", "lb", "pound"),
    ("ounce|oz", "oz", "ounce"),
    ("troy ounce", "troy oz", "troy_ounce"),
    ("stone|st", "st", "stone"),
    ("(?:degrees? |deg |° ?)?(?:cel[sc]iu|centigrade|c)", "°C", "degC"),
    ("(?:degrees? |deg |° ?)?(?:fah?renheit|f)", "°F", "degF"),
    ("(?:degrees? )?kelvin|k", "K", "kelvin"),
    ("millisecond|ms", "ms", "millisecond"),
    ("second|sec", "s", "second"),
    ("minute|min", "min", "minute"),
    ("hour|hr|h", "h", "hour"),
    ("day", "days", "day"),
    ("week", "weeks", "week"),
    (f"mph|miles?{_PER_HOUR}", "mph", "mile / hour"),
    (f"kph|kmh|(?:km|kilomet(?:er|re)s?){_PER_HOUR}", "km/h", "kilometer / hour"),
    ("m/s|met(?:er|re)s? per second", "m/s", "meter / second"),
    ("knot", "knots", "knot"),
    ("acre", "acres", "international_acre"),
    ("hectare|ha", "ha", "hectare"),
    ("bar", "bar", "bar"),
    ("psi", "psi", "psi"),
    ("atm|atmosphere", "atm", "atmosphere"),
    ("pa|pascal", "Pa", "pascal"),
    ("kpa|kilopascal", "kPa", "kilopascal"),
    ("hpa|hectopascal|millibar", "hPa", "hectopascal"),
    ("joule|j", "J", "joule"),
    ("kilojoule|kj", "kJ", "kilojoule"),
    ("megajoule", "MJ", "megajoule"),
    ("kilocalorie|kcal", "kcal", "kilocalorie"),
    ("kwh|kilowatt[ -]hour", "kWh", "kilowatt_hour"),
    ("watt|w", "W", "watt"),
    ("kilowatt|kw", "kW", "kilowatt"),
    ("bit", "bits", "bit"),
    ("byte", "bytes", "byte"),
    *((f"{p}bibyte|{p[0]}ib", f"{p[0].upper()}iB", f"{p}bibyte") for p in ("ki", "me", "gi", "te")),
]
# These differ between the US and Britain. Tons, calories, megabytes and months are left out, as
# no setting would make them certain.
_BY_COUNTRY = [
    ("gallon|gal", "gal", "gallon", "imperial_gallon"),
    ("quart|qt", "qt", "quart", "imperial_quart"),
    ("pint|pt", "pt", "pint", "imperial_pint"),
    ("cup", "cups", "cup", "imperial_cup"),
    (r"(?:fluid|fl\.?) (?:ounce|oz)", "fl oz", "fluid_ounce", "imperial_fluid_ounce"),
    ("tablespoon|tbsp", "tbsp", "tablespoon", "imperial_cup / 16"),
    ("teaspoon|tsp", "tsp", "teaspoon", "imperial_cup / 48"),
]
_LAST_WORDS = ("years", "year", "tons", "ton", "s")  # of names that have several
_LENGTHS = ("km", "m", "dm", "cm", "mm", "mi", "yd", "ft", "in")
# Units that add up to one amount, as in 5 ft 10 in, when written in this order.
_SERIES = ("mi yd ft in", "km m cm mm", "st lb oz", "kg g", "weeks days h min s")


_A_UNIT = re.compile(f"(?:{'|'.join(names for names, *_ in (*_EXACT, *_BY_COUNTRY))})s?")


def names_a_unit(text: str) -> bool:
    """A quick test: a conversion has one at its end, or just after "how many"."""
    words = re.findall(r"[a-z]+", text)
    asked = [word for at, word in enumerate(words) if {"many", "much", "of"} & {*words[:at][-3:]}]
    return any(_A_UNIT.fullmatch(word) or word in _LAST_WORDS for word in (*words[-2:], *asked))


def form_one_amount(units: list[Unit]) -> bool:
    labels = [unit.label for unit in units]
    in_order = ([label for label in series.split() if label in labels] for series in _SERIES)
    return len(labels) == 1 or labels in in_order


def readings(name: str, system: str | None) -> list[Unit]:
    """One unit for a clear name, a US and an imperial one for "gallon", and none if unknown."""
    if power := re.fullmatch(r"(?:(square|sq\.?)|cubic) (.+)|([a-z]+)\^?(?:([2²])|[3³])", name):
        exponent = 2 if power[1] or power[4] else 3
        sides = readings(power[2] or power[3], system)
        return [
            Unit(side.label + "²³"[exponent - 2], f"{side.pint} ** {exponent}")
            for side in sides
            if side.label in _LENGTHS
        ]
    for pattern, label, pint in _EXACT:
        if re.fullmatch(f"(?:{pattern})", name) or _is_plural(name, pattern):
            return [Unit(label, pint)]
    if stated := re.match(r"(?:(us|u\.s\.|american)|imperial|uk|british) ", name):
        name, system = name[stated.end() :], "us" if stated[1] else "imperial"
    for pattern, label, us, imperial in _BY_COUNTRY:
        if re.fullmatch(f"(?:{pattern})s?", name):
            both = {"us": Unit(f"US {label}", us), "imperial": Unit(f"imperial {label}", imperial)}
            # British kitchens use metric cups and spoons, whatever their pints.
            is_sure = system == "us" or (system == "imperial" and "cup" not in imperial)
            return [both[system]] if system and is_sure else list(both.values())
    return []


def _is_plural(name: str, pattern: str) -> bool:
    return len(name) > 2 and name.endswith("s") and bool(re.fullmatch(pattern, name[:-1]))
