"""A dozen turns that each draw a short note, under a long system prompt. Model-written."""

import itertools

from bills.recordings import Conversation, Step
from tests.support.providers import Says, tokens

SYSTEM_TOKENS = 3000
# A fact, a later question that it bears on, and the reply.
TURNS = (
    (
        "I am allergic to peanuts",
        "Suggest a snack for the train that is safe with my allergy.",
        "Oat biscuits, an apple and some cheese travel well. Check the label on the biscuits, "
        "since many bakeries handle nuts on the same line.",
    ),
    (
        "my dog Pilot is a border collie",
        "Suggest some games that would tire out my dog.",
        "Hide treats around the flat, teach the names of three toys, and finish with ten minutes "
        "of fetch. Work for the nose tires a dog more than running does.",
    ),
    (
        "my car is a 2014 Skoda Octavia",
        "List what to check on my car before winter.",
        "Test the battery, measure the tyre tread, top up the antifreeze and the washer fluid, "
        "and replace the wiper blades if they smear.",
    ),
    (
        "my daughter Nora is seven years old",
        "Suggest a birthday present for my daughter.",
        "A simple microscope with a few prepared slides is a good choice. Add a notebook, so "
        "that she can draw what she finds in the garden.",
    ),
    (
        "my laptop runs Fedora Linux",
        "Give me the command that updates everything on my laptop.",
        "Run sudo dnf upgrade --refresh, and then flatpak update for the desktop apps. Restart "
        "afterwards if a new kernel was installed.",
    ),
    (
        "my garden faces north and has clay soil",
        "Name a few plants that would thrive in my garden.",
        "Hostas, astilbes, ferns and Japanese anemones all cope with shade and heavy ground. Dig "
        "in some compost first to help the drainage.",
    ),
    (
        "I play the cello in an amateur quartet",
        "Suggest a piece for my quartet to learn next.",
        "Try Haydn's Opus 20, number 2. The cello opens it with the tune, and the closing fugue "
        "is hard enough to keep four players busy.",
    ),
    (
        "I am training for a half marathon in May",
        "Draft a week of running for my training.",
        "Run five easy kilometres on Tuesday, intervals on Thursday, and twelve slow kilometres "
        "on Sunday. Rest or swim on the other days.",
    ),
    (
        "I work night shifts as a nurse",
        "Give me some tips for sleeping after my shifts.",
        "Wear sunglasses on the way home, keep the bedroom dark and cool, and stop drinking "
        "coffee six hours before you plan to sleep.",
    ),
    (
        "my mother lives in Porto",
        "Suggest a day out for when I next visit my mother.",
        "Take the old tram along the river to Foz, have lunch by the sea, and spend the "
        "afternoon in the gardens at Serralves.",
    ),
    (
        "my kitchen has an induction hob and no oven",
        "Suggest a dessert that I can make in my kitchen.",
        "Rice pudding needs only a pan. Simmer short-grain rice in milk with lemon peel for half "
        "an hour, and finish it with cinnamon.",
    ),
    (
        "my camera is a Fujifilm X-T3",
        "Recommend a portrait lens for my camera.",
        "The 50 mm f/2 is small, sharp and quick to focus. The 56 mm f/1.2 blurs the background "
        "more, at about twice the price.",
    ),
)
SUBJECTS = ("cooking", "travel", "pets", "cars", "gardening", "music", "exercise", "computers")
SUBJECTS += ("sleep", "shopping", "photography", "money", "repairs", "letters", "study", "family")
SUBJECTS += ("birds", "history", "painting", "sailing", "chess", "weather", "pottery", "knitting")
SUBJECTS += ("geology", "theatre", "cycling", "bees", "railways", "astronomy", "fishing", "maps")
# Mild guidance, since the proxy adds no memory under a prompt that it takes for a role or a task.
GUIDANCE = (
    "People often come to you with questions about {}, from beginners to experts.",
    "Be honest when you are unsure about {}, and say how the person could check.",
    "Be patient and encouraging with someone who is new to {}.",
    "Give practical, accurate advice on {}, and mention any risk that matters.",
    "You can help to plan, compare options and solve problems in {}.",
    "Ask a clarifying question if a request about {} is unclear.",
    "Use metric units for {}, and name the currency whenever you quote a price.",
    "Keep a warm and respectful tone when you discuss {}.",
)


def conversations():
    lines = (line.format(subject) for subject, line in itertools.product(SUBJECTS, GUIDANCE))
    system = "You are a helpful assistant. Be friendly and practical.\n" + "\n".join(lines)
    taught = [Step([f"Remember that {fact}."], Says("Noted.")) for fact, _, _ in TURNS]
    asked = [Step([question], Says(reply)) for _, question, reply in TURNS]
    return [
        *(Conversation("one", [step], billed=False) for step in taught),
        Conversation("one", asked, tokens.first(system, SYSTEM_TOKENS)),
    ]
