"""Spanish. Its countries differ on 1.250 and 1,250, so neither is read or written."""

from functools import partial

from senter_proxy.answers.plugins.languages import numerals
from senter_proxy.answers.plugins.languages.language import Language, Phrases

_NOW = "(?: (?:ahora(?: mismo)?|ahorita|ya|actualmente|exactamente|en este momento))*"
_TIME = (
    r"(?:(?:que|q|k) horas? (?:es|son|tienes)|(?:cual es |tienes? )?la hora(?: actual| exacta)?"
    r"|hora actual|tienes hora)"
)
_DAY = "(?:en )?(?:que|q) (?:dia(?: de la semana)?|fecha)"
_LEFT = "(?: (?:faltan?|quedan?|hay))? (?:para|hasta)"
_SPLIT = r"(?:(?:divide|dividir|reparte|repartir) )?<bill> entre <people> personas"

SPANISH = Language(
    "es",
    Phrases(
        time_now="Son las {time}{where}{day}.",
        time_ahead="Serán las {time}{where}{day}.",
        time_ago="Eran las {time}{where}{day}.",
        on_day=" del {}",
        where=" ({})",
        most_of="{}, en su mayor parte",
        same_moment="{given} del {day} equivale a {wanted}.",
        today="Hoy es {day}{where}.",
        tomorrow="Mañana es {day}{where}.",
        yesterday="Ayer fue {day}{where}.",
        days_ahead="Dentro de {count} días será {day}{where}.",
        days_ago="Hace {count} días fue {day}{where}.",
        that_day="Es el {}.",
        that_past_day="Fue el {}.",
        until="Faltan {span} para el {day}.",
        since="{span} desde el {day}.",
        both="{} y {}",
        percent_of="{percent} % de {base}",
        money="{amount} {sign}",
        each="{} por persona.",
        uneven="Para que cuadre: {}.",
        tip="{} de propina",
    ),
    decimal_mark=",",
    group_mark="\u202f",
    groups_thousands=False,
    agreement={"Son las 01:": "Es la 01:", "Faltan 1 día": "Falta 1 día"},
    cues="""hora horas dia dias fecha cuanto cuantos cuantas cuando calcula cual estamos por entre
    mas menos dividido raiz ciento de las""",
    in_digits=partial(
        numerals.european,
        code="es",
        percent="por ?ciento",
        grouped=r"(?:,\d{3}){2,}|(?:\.\d{3}){2,}|,000(?!,\d)|\.000|\.\d{3}(?=,\d)",
    ),
    before=r"(?:hola|oye|ok|vale|bueno|y|por cierto|(?:1|una) pregunta:?|perdona?|disculpa|gracias"
    r"|por favor|dime|dame|me (?:dices|das|(?:puedes?|podrias?) (?:decir|dar))|sabes"
    r"|(?:puedes?|podrias?) decirme) ",
    after=" (?:por favor|porfa|gracias)",
    forms={
        r"la hora": "what is the time",
        rf"{_TIME}{_NOW}": "what is the time now",
        rf"(?:{_TIME}|hora){_NOW} en (?!la$)<place>{_NOW}": "what time is it in {place}",
        r"(?:si|cuando) (?:son|es) <hour> en <place> que hora es en <to>": (
            "convert {hour} in {place} to {to}"
        ),
        # "15h Paris en heure de New York" is French.
        r"(?!.*heure)(?:que hora (?:es|son) )?<hour> (?:hora de |de |en )?<place> en <to>": (
            "convert {hour} in {place} to {to}"
        ),
        r"(?:a (?:cuantos?|que|que dia|que fecha)|en que (?:dia|fecha|mes|ano)) estamos(?: hoy)?"
        r"|(?:cual es )?(?:la )?fecha (?:de hoy|actual|hoy)|que ano es": "what is the date today",
        rf"(?:{_DAY} (?:es|sera|cae|caera)|cual (?:es|sera) la fecha) <day>": "what date is {day}",
        rf"<day> {_DAY} (?:es|sera|cae)": "what date is {day}",
        rf"{_DAY} (?:fue|era|cayo) <day>": "what date was {day}",
        r"cual es la fecha|que dia es|que fecha es": "what is the date",
        r"cuando (?:es|cae) <day>": "when is {day}",
        rf"(?:cuantos )?dias{_LEFT} <day>": "days until {day}",
        rf"cuanto(?: tiempo)?{_LEFT} <day>": "how long until {day}",
        rf"(?:cuantas )?semanas{_LEFT} <day>": "weeks until {day}",
        r"cuantos dias (?:han pasado |pasaron |van )?desde <day>": "days since {day}",
        _SPLIT: "split {bill} between {people} people",
        rf"{_SPLIT} (?:con|mas) (?:1 |el )?<tip> ?% de propina": (
            "split {bill} between {people} people plus {tip}% tip"
        ),
        # "2 por 1" is a shop's offer.
        r"(?![23] por [12]$)(?:(?:cuantos?|cual) (?:es|son|da) |calcular? )?<sum>": "what is {sum}",
    },
    day_words={
        "(?:el )?(?:dia de )?san valentin": "valentine's day",
        "este ano": "this year",
        "ano nuevo": "new year",
        "noche ?vieja|fin de ano": "new year's eve",
        "noche ?buena": "christmas eve",
        "navidad": "christmas",
        "domingo de (?:pascua|resurreccion)": "easter",  # in Chile, Pascua alone is Christmas
        "viernes santo": "good friday",
        "halloween": "halloween",
        r"hace (\d+) dias": r"\1 days ago",
        r"hace (\d+) semanas?": r"\1 weeks ago",
        "dentro de|en": "in",
        "dias?": "days",
        "semanas?": "weeks",
        "mes(?:es)?": "months",
        "pasado manana": "day after tomorrow",
        "(?<!la )manana": "tomorrow",  # la mañana is the morning
        "hoy": "today",
        "anteayer|antier": "day before yesterday",
        "ayer": "yesterday",
        "el|la|del?|º": "",
    },
    hour=r"(?:(?:a )?las? )?\d\d?(?::\d\d)?(?: de la (?:manana|tarde)| ?[ap]m| ?h(?:oras)?)?",
    hour_words={
        "(?:a )?las?": "",
        r"(?<!12 )(?<!12:\d\d )de +manana|am": "am",  # las 12 de la mañana may be noon
        r"de +tarde|pm": "pm",
        r"(?<![:\d])(\d\d?) ?h(?:oras)?": r"\1:00",
    },
    sum_words={
        "mas": "plus",
        "menos": "minus",
        "dividido(?: por| entre| en)?|entre": "divided by",
        "(?:multiplicado )?por": "times",
        "(?:elevado )?al cuadrado": "squared",
        "elevado a(?: la)?": "to the power of",
        "(?:la )?raiz cuadrada de": "square root of",
        "la mitad de": "half of",
        r"(?:^1|el)(?= [\d.]+ ?%)": "",
        "de": "of",
        "euros": "euros",
    },
    places={
        "Pekín": "Beijing",
        "Nueva Delhi": "New Delhi",
        "CDMX": "Mexico City",
        "Río de Janeiro": "Rio de Janeiro",
        "Inglaterra": "England",
    },
)
