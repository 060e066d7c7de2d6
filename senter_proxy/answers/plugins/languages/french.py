"""French."""

from functools import partial

from senter_proxy.answers.plugins.languages import numerals
from senter_proxy.answers.plugins.languages.language import Language, Phrases

_NOW = "(?: (?:maintenant|actuellement|en ce moment|exactement|deja))*"
_TIME = (
    r"(?:quelle heure (?:est il|il est|est ce qu il est)|il est quelle heure"
    r"|(?:quelle est |tu as |t as |as tu |vous avez |avez vous )?l heure(?: actuelle| qu il est)?"
    r"|heure actuelle)"
)
_IN = "(?:a|au|aux|en)"
_DAY = "(?:quel jour(?: de la semaine)?|quelle date|le combien)"
_WE_ARE = (
    rf"(?:{_DAY} (?:sommes nous|est on|on est|nous sommes|est ce qu on est)"
    rf"|(?:on est|nous sommes) {_DAY})"
)
_LEFT = "(?: (?:reste t il|il reste|restent|restants?|encore))? (?:avant|jusqu (?:a|au)|d ici)"
# With no verb, "120 € pour 4 personnes" is a price.
_SPLIT = (
    r"(?:(?:partager?|diviser?) |(?!.* pour \d))<bill> (?:entre|en|par|pour) <people> personnes"
)

FRENCH = Language(
    "fr",
    Phrases(
        time_now="Il est {time}{where}{day}.",
        time_ahead="Il sera {time}{where}{day}.",
        time_ago="Il était {time}{where}{day}.",
        on_day=", le {}",
        where=" ({})",
        most_of="{}, en majeure partie",
        same_moment="{given} le {day} correspond à {wanted}.",
        today="Nous sommes le {day}{where}.",
        tomorrow="Demain, nous serons le {day}{where}.",
        yesterday="Hier, nous étions le {day}{where}.",
        days_ahead="Dans {count} jours, nous serons le {day}{where}.",
        days_ago="Il y a {count} jours, nous étions le {day}{where}.",
        that_day="C'est le {}.",
        that_past_day="C'était le {}.",
        until="Il reste {span} avant le {day}.",
        since="{span} depuis le {day}.",
        both="{} et {}",
        percent_of="{percent} % de {base}",
        money="{amount} {sign}",
        each="{} par personne.",
        uneven="Pour tomber juste : {}.",
        tip="{} de pourboire",
    ),
    decimal_mark=",",
    group_mark="\u202f",
    agreement={f"{day} 1 ": f"{day} 1er " for day in ("di", "dimanche")},
    cues="""heure jour jours quel quelle combien quand quoi calcule calculer fois moins divise
    racine personnes pour aujourd puissance""",
    in_digits=partial(
        numerals.european, code="fr", percent="pour ?cents?", grouped=r"\.000|(?:\.\d{3}){2,}"
    ),
    before=r"(?:bonjour|salut|ok|et|alors|au fait|dis|petite question(?: ?:)?|pardon|merci|moi"
    r"|(?:peux tu|tu peux|pouvez vous) me (?:dire|donner)|donne|sais tu|tu sais) ",
    after=" (?:s il (?:te|vous) plait|stp|svp|merci)",
    forms={
        r"l heure": "what is the time",
        rf"{_TIME}{_NOW}": "what is the time now",
        rf"(?:{_TIME}|heure){_NOW} {_IN} <place>{_NOW}": "what time is it in {place}",
        rf"(?:quand|s) il est <hour> {_IN} <place> {_TIME} {_IN} <to>": (
            "convert {hour} in {place} to {to}"
        ),
        r"<hour> (?:heure de |a )?<place> (?:en heure de|ca fait quelle heure a|en) <to>": (
            "convert {hour} in {place} to {to}"
        ),
        rf"{_WE_ARE}(?: aujourd hui)?|aujourd hui {_WE_ARE}|quel jour est il"
        r"|(?:(?:quelle est|c est quoi) )?(?:la )?date (?:(?:d )?aujourd hui|du jour)"
        r"|en quelle annee (?:sommes nous|est on)|on est en quelle annee": "what is the date today",
        rf"(?:{_DAY} (?:est ce|est on|on est|est|sera t on|sera|on sera|serons nous|tombe"
        rf"|tombera)|(?:c est|on sera) {_DAY}"
        r"|quelle (?:est|sera) la date(?: de)?) <day>": "what date is {day}",
        rf"<day> (?:c est|tombe|on sera) {_DAY}": "what date is {day}",
        rf"{_DAY} etait(?: ce| on)? <day>": "what date was {day}",
        r"(?:quelle est|c est quoi) la date": "what is the date",
        r"(?:quand (?:est|tombe)|c est quand) <day>": "when is {day}",
        rf"(?:il reste )?(?:combien de )?jours{_LEFT} <day>": "days until {day}",
        rf"(?:il reste )?combien de temps{_LEFT} <day>": "how long until {day}",
        r"dans combien de jours (?:est|c est|sera) <day>": "days until {day}",
        rf"(?:il reste )?combien de semaines{_LEFT} <day>": "weeks until {day}",
        r"combien de jours depuis <day>": "days since {day}",
        _SPLIT: "split {bill} between {people} people",
        rf"{_SPLIT} (?:avec|plus) <tip> ?% de pourboire": (
            "split {bill} between {people} people plus {tip}% tip"
        ),
        r"(?:combien (?:ca )?(?:font|fait|vaut)|(?:ca fait|c est) combien|que (?:vaut|font)"
        r"|calculer?"
        r"|quel(?:le)? est|c est quoi)? ?<sum>(?: (?:ca fait|font|egale?|c est) combien)?": (
            "what is {sum}"
        ),
    },
    day_words={
        r"(\d\d?)[./](\d\d?)[./](\d{4})": r"\3-\2-\1",
        "cette annee": "this year",
        "nouvel an|jour de l an": "new year",
        "(?:st|saint) sylvestre": "new year's eve",
        "fin de l annee": "end of the year",
        "noel": "christmas",
        "lundi de paques": "easter monday",
        "paques": "easter",
        "pentecote": "pentecost",
        "(?:st|saint) valentin": "valentine's day",
        "halloween": "halloween",
        r"il y a (\d+) jours": r"\1 days ago",
        r"il y a (\d+) semaines?": r"\1 weeks ago",
        "dans": "in",
        "jours?": "days",
        "semaines?": "weeks",
        "mois": "months",
        "apres demain": "day after tomorrow",
        "demain": "tomorrow",
        "aujourd hui": "today",
        "avant hier": "day before yesterday",
        "hier": "yesterday",
        "l[ea]|(?<=1)er": "",
    },
    hour=r"\d\d? ?h(?:eures?| ?\d\d)?|\d\d?:\d\d",
    hour_words={r"(\d\d?) ?h ?(\d\d)": r"\1:\2", r"(\d\d?) ?h(?:eures?)?": r"\1:00"},
    sum_words={
        "plus": "plus",
        "moins": "minus",
        "fois|multiplie par": "times",
        "divise par": "divided by",
        "(?:a la )?puissance": "to the power of",
        "(?:la )?racine carree de": "square root of",
        "au carre": "squared",
        "la moitie de": "half of",
        "de": "of",
        "euros": "euros",
    },
    places={
        "Pékin": "Beijing",
        "Genève": "Geneva",
        "Grenade": "Granada",  # and Grenada
        "Barcelone": "Barcelona",
        "Californie": "California",
        "Angleterre": "England",
        "La Réunion": "Reunion",
    },
)
