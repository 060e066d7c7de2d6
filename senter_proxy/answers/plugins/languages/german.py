"""German."""

from functools import partial

from senter_proxy.answers.plugins.languages import numerals
from senter_proxy.answers.plugins.languages.language import Language, Phrases

_NOW = "(?: (?:denn|jetzt|gerade|grad|eigentlich|aktuell|genau|momentan|nochmal))*"
_TIME = (
    rf"(?:(?:wie spae?t|wie ?viel uhr|welche uhrzeit) "
    rf"(?:ist es|ists|ist s|es ist|haben wir|es{_NOW} ist)"
    r"|(?:(?:was|wie) ist )?(?:die )?(?:aktuelle |genaue )?uhrzeit)"
)
_IN = "in(?: der| den)?"
_DAY = "(?:(?:welche[rnsm]|was fue?r (?:1|ein|einen)) (?:wochentag|tag|datum)|de[rn] wievielten?)"
_IS = "(?:ist|haben wir|ist es)"
_HOW_MANY = "(?:wie ?viele? )?"
_LEFT = "(?: (?:sind es|sind|ist es|dauert es|bleiben|noch))* bis(?: zu[mr]?)?"
_SPLIT = (
    r"(?=.*teil|(?!.* fue?r ))"  # with no verb, "20 Euro für 4 Personen" is a price
    r"(?:teile? )?<bill>(?: geteilt| aufgeteilt)? (?:auf|durch|unter|fue?r) <people> "
    r"(?:personen|leuten?)(?: auf| aufteilen| teilen)?"
)

GERMAN = Language(
    "de",
    Phrases(
        time_now="Es ist {time}{where}{day}.",
        time_ahead="Dann ist es {time}{where}{day}.",
        time_ago="Da war es {time}{where}{day}.",
        on_day=", am {}",
        where=" ({})",
        most_of="{}, größter Teil",
        same_moment="{given} am {day} entspricht {wanted}.",
        today="Heute ist {day}{where}.",
        tomorrow="Morgen ist {day}{where}.",
        yesterday="Gestern war {day}{where}.",
        days_ahead="In {count} Tagen ist {day}{where}.",
        days_ago="Vor {count} Tagen war {day}{where}.",
        that_day="Das ist {}.",
        that_past_day="Das war {}.",
        until="Noch {span} bis {day}.",
        since="{span} seit {day}.",
        both="{} und {}",
        percent_of="{percent} % von {base}",
        money="{amount} {sign}",
        each="{} pro Person.",
        uneven="Damit es genau aufgeht: {}.",
        tip="{} Trinkgeld",
    ),
    decimal_mark=",",
    group_mark=".",
    cues="""spat spaet uhr uhrzeit tage datum wochentag wievielte wievielten wann lange wochen mal
    geteilt durch wurzel hoch rechne berechne ist sind ergibt macht gibt von personen leute leuten
    welcher welchen welches prozent""",
    in_digits=partial(numerals.european, code="de", percent="prozent", grouped=r"(?:\.\d{3})+"),
    before=r"(?:hallo|hi|hey|ok|okay|und|also|ach|ubrigens|kurze frage:?|sag mal|danke|bitte"
    r"|entschuldigung|(?:kannst du|konnen sie) mir(?: bitte)? sagen|weisst du|sage? mir) ",
    after=" (?:bitte|danke)",
    forms={
        r"(?:die )?uhrzeit": "what is the time",
        rf"{_TIME}{_NOW}": "what is the time now",
        rf"{_TIME}{_NOW} {_IN} <place>{_NOW}": "what time is it in {place}",
        rf"(?:(?:was|wie spae?t|wie ?viel uhr) (?:ist|sind) )?<hour> (?:in )?<place> {_IN} <to>": (
            "convert {hour} in {place} to {to}"
        ),
        r"(?:welches datum|de[rn] wievielten?) (?:haben wir|ist es)|welchen "
        r"(?:wochen)?tag haben wir"
        r"|(?:(?:was|wie) (?:ist|lautet) )?(?:das )?(?:heutige|aktuelle)s? datum|datum heute"
        r"|welche[rsn] (?:jahr|monat) (?:haben wir|ist es|ist gerade)"
        r"|welcher (?:wochen)?tag (?:ist es(?! *$)|heute ist)": "what is the date today",
        rf"(?:{_DAY} {_IS}|was ist das datum){_NOW} <day>{_NOW}": "what date is {day}",
        rf"{_DAY} war <day>": "what date was {day}",
        r"was (?:ist|haben wir) <day> fue?r (?:1|ein|einen) (?:wochentag|tag|datum)": (
            "what date is {day}"
        ),
        r"auf welchen (?:wochen)?tag fae?llt <day>": "what day is {day}",
        r"(?:was|wie) ist das datum|welche[rs] (?:tag|datum) ist es": "what is the date",
        rf"wann ist{_NOW} <day>": "when is {day}",
        rf"{_HOW_MANY}tage{_LEFT} <day>": "days until {day}",
        # "Bis 15.10" is as likely a time of day.
        rf"(?!.* bis \d\d?\.\d\d$)wie lange{_LEFT} <day>": "how long until {day}",
        rf"{_HOW_MANY}wochen{_LEFT} <day>": "weeks until {day}",
        rf"{_HOW_MANY}tage(?: sind| sind es)? seit <day>(?: vergangen)?": "days since {day}",
        _SPLIT: "split {bill} between {people} people",
        rf"{_SPLIT} (?:mit|plus) <tip> ?% trinkgeld": (
            "split {bill} between {people} people plus {tip}% tip"
        ),
        r"(?:(?:was|wie ?viel) (?:ist|sind|ergibt|macht|gibt) |(?:be)?rechne )?<sum>": (
            "what is {sum}"
        ),
    },
    day_words={
        r"(\d\d?)[./](\d\d?)[./](\d{4})": r"\3-\2-\1",
        r"(?<![\d.])(\d\d?)\.(\d\d?)$": r"--\2-\1",
        r"(?<=\d)\.(?= )|de[rmn]|am": "",
        r"in (?:einer|einem)": "in 1",
        r"vor (\d+) tagen": r"\1 days ago",
        r"vor (\d+) wochen": r"\1 weeks ago",
        r"(?:in )?(?:dieses|diesem) jahr": "this year",
        r"nae?chstes jahr": "next year",
        "in": "in",
        "tagen?": "days",
        "wochen?": "weeks",
        "monat(?:en)?": "months",
        "heute": "today",
        "morgen": "tomorrow",
        "ue?bermorgen": "day after tomorrow",
        "gestern": "yesterday",
        "vorgestern": "day before yesterday",
        "weihnachten": "christmas",
        "heilig ?abend": "christmas eve",
        "s[iy]lvester": "new year's eve",
        "neujahr": "new year",
        "jahresende": "end of the year",
        "ostern|ostersonntag": "easter",
        "ostermontag": "easter monday",
        "karfreitag": "good friday",
        "pfingsten": "pentecost",
        "valentinstag": "valentine's day",
        "halloween": "halloween",
    },
    hour=r"\d\d?(?:[:.]\d\d)? ?uhr|\d\d?:\d\d",
    hour_words={r"(\d\d?)[:.](\d\d)(?: ?uhr)?": r"\1:\2", r"(\d\d?) ?uhr": r"\1:00"},
    sum_words={
        "plus": "plus",
        "minus": "minus",
        "mal|multipliziert mit": "times",
        "(?:geteilt |dividiert )?durch|(?<= ):(?= )": "divided by",
        "hoch": "to the power of",
        "zum quadrat": "squared",
        "(?:die )?(?:quadrat)?wurzel (?:aus|von)": "square root of",
        "die hae?lfte von": "half of",
        "von": "of",
        "euro": "euros",
    },
    places={
        "Peking": "Beijing",
        "München": "Munich",
        "Mailand": "Milan",
        "Neu-Delhi": "New Delhi",
        "Kapstadt": "Cape Town",
        "Kalifornien": "California",
    },
)
