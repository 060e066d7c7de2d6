import pytest

from senter_proxy.answers.plugins.calculate import calculator
from senter_proxy.answers.plugins.languages import numerals
from tests.support.offline_plugins import answer


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (
            "Wie spät ist es in der Türkei?",
            "Es ist 01:30 UTC+03 (Türkei), am Sonntag, 28. März 2027.",
        ),
        ("Welcher Tag ist heute?", "Heute ist Samstag, 27. März 2027."),
        ("wie viele Tage noch bis zum 3. Mai", "Noch 37 Tage bis Montag, 3. Mai 2027."),
        ("welcher Wochentag ist der 03.04.2027", "Das ist Samstag, 3. April 2027."),
        ("1.000 geteilt durch 16", "1000 ÷ 16 = 62,5"),
        ("was ist 1,5 mal zweitausend", "1,5 × 2000 = 3.000"),
        ("teile 90 Euro auf 4 Personen auf", "90 € ÷ 4 = 22,50 € pro Person."),
        ("¿qué hora es en Londres?", "Son las 22:30 GMT (Londres, Reino Unido)."),
        ("cuantos dias para el 28 de marzo", "Falta 1 día para el domingo, 28 de marzo de 2027."),
        ("cuánto es 1,000,000 entre 4", "1000000 ÷ 4 = 250\u202f000"),
        ("cuánto es 100 menos el 20%", "100 - 20% = 80"),
        ("welcher Tag war der 9.11.1989", "Das war Donnerstag, 9. November 1989."),
        ("100 minus 20 Prozent", "100 - 20% = 80"),
        (
            "15h Paris en heure de Tokyo",
            "15:00 CET (Paris, France) le samedi 27 mars 2027 "
            "correspond à 23:00 JST (Tokyo, Japon).",
        ),
        ("2的10次方", "2^10 = 1,024"),
        ("300块，3个人AA", "300元 ÷ 3 = 100元（每人）。"),
        ("cuánto es el quince por ciento de 20.000", "15 % de 20000 = 3000"),
        ("Quelle heure est-il ?", "Il est 23:30 CET."),
        ("quel jour tombe le 1er mai", "C'est le samedi 1er mai 2027."),
        ("combien font 1 200,5 fois dix", "1200,5 × 10 = 12\u202f005"),
        ("今天星期几？", "今天是2027年3月27日星期六。"),
        ("纽约现在几点", "现在是 18:30 EDT（纽约，NY）。"),
        ("一百二十三乘以四等于多少", "123 × 4 = 492"),
        ("100打九五折", "100 × 0.95 = 95"),
    ],
)
async def test_a_question_is_answered_in_its_language(words, said):
    assert (await answer(words) or calculator.answer(words)) == said


@pytest.mark.parametrize(
    "words",
    [
        *("wie spät ist es dort", "was ist 2 Billionen mal 3", "was ist 3 mal 4 und warum"),
        *("was ist 9/11", "was ist 4x4", "wie viele Tage bis nächsten Freitag", "1.000 * 3"),
        *("cuánto es 1.250 por 4", "cuánto es 1,250 por 4", "2 por 1", "¿a qué hora es?"),
        *("qué hora es en Granada", "qué día es el 03/04/2027", "quelle heure est-il là-bas"),
        *("combien font 2 cents plus 3", "6除3等于多少", "那里现在几点", "一万二加三"),
        *("5加2？3加4？", "五加二，三百加四", "5！加2", "一加12多少钱", "今天还剩多久"),
        *("八月十五日是几号", "wie lange bis 15.10", "20 Euro für 4 Personen", "10 más menos 2"),
        *("120 € pour 4 personnes", "quelle heure est-il à Grenade", "cuántos días para la mañana"),
        *("las 12 de la mañana de Madrid en Lima", "cuanto falta para el 28 de marzo"),
    ],
)
async def test_what_reads_two_ways_is_left_to_the_upstream(words):
    assert (await answer(words) or calculator.answer(words)) is None


@pytest.mark.parametrize("words", ["Uhrzeit?", "¿la hora?", "l'heure ?"])
async def test_the_bare_word_for_time_may_ask_for_that_of_an_event(words):
    assert await answer(words)
    assert await answer(words, earlier="When is the concert?") is None


@pytest.mark.parametrize(
    ("numeral", "digits"),
    {
        "十五": "15",
        "一百一十": "110",
        "两万零五": "20005",
        "一千零二十": "1020",
        "三十万": "300000",
    }.items(),
)
def test_chinese_numerals(numeral, digits):
    assert numerals.chinese(numeral) == digits


@pytest.mark.parametrize("clipped", ["一千五", "二百五", "一万二", "一二三", "百", "万"])
def test_clipped_chinese_numerals_are_not_guessed(clipped):
    assert numerals.chinese(clipped) == clipped
