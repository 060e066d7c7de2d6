"""The sources' own labels as the router's intents. This table is model-written.

The labels are the work of those who made each set. `other` means that only the upstream can
answer. None leaves a row out, where either route could be right.
"""

CLINC150 = {
    "greeting": "greeting",
    "thank_you": "thanks",
    "goodbye": "goodbye",
    "time": "time",
    "date": "date",
    "weather": "weather",
    "calculator": "calculate",
    "measurement_conversion": "convert",
    # These mean nothing without the turn before.
    **dict.fromkeys(["yes", "no", "maybe", "cancel", "repeat"]),
    # A plugin could fairly answer these, and the notebook the next.
    **dict.fromkeys(["timezone", "flip_coin", "roll_dice"]),
    **dict.fromkeys(["user_name", "change_user_name", "change_ai_name"]),
    **dict.fromkeys(["reminder", "reminder_update"]),
}
# By scenario, or by scenario and action. Each one left out mixes local and upstream requests.
SLURP = {"weather": "weather", "general": None, "datetime": None, ("qa", "maths"): None}

# The acts of Schema-Guided Dialogue.
ASKS_FOR_MORE = {"INFORM", "INFORM_INTENT", "REQUEST", "REQUEST_ALTS", "AFFIRM", "AFFIRM_INTENT"}
CLOSES = {"THANK_YOU", "GOODBYE"}


def of_clinc150(label):
    return CLINC150.get(label, "other")


def of_slurp(scenario, action):
    return SLURP.get((scenario, action), SLURP.get(scenario, "other"))


def of_sgd(acts, services, acts_before):
    if any(service.startswith("Weather") for service in services):
        return None
    if acts & ASKS_FOR_MORE:
        return "other"
    # After a failure, a cheerful "you're welcome" may be the wrong reply.
    if acts & CLOSES and acts <= CLOSES | {"NEGATE"} and "NOTIFY_FAILURE" not in acts_before:
        return "closing"
    return None
