"""Stand-ins for the public data sets: a few model-written rows, in each repository's format."""

import json

BFCL = "gorilla/berkeley-function-call-leaderboard/bfcl_eval/data"
WEATHER = "nlu-benchmark/2017-06-custom-intent-engines/GetWeather"
TOWNS = ("Leeds", "Lyon", "Osaka", "Quito", "Perth")  # one for each fold of the training


def clinc():
    forms = {
        "time": "tell me the hour over in {}",
        "date": "which day has it got to in {}",
        "weather": "will i want a coat in {}",
        "book_hotel": "get me a quiet room in {}",
    }
    train = [[form.format(town.lower()), label] for label, form in forms.items() for town in TOWNS]
    return {
        "oos_val": [["why do kettles sing", "oos"]],
        "val": [
            ["hello", "greeting"],
            ["thank you", "thank_you"],
            ["what time is it in oslo", "time"],
            ["what is 12 times 12", "calculator"],
            ["Get me a quiet room in Leeds", "book_hotel"],
            ["could be", "maybe"],
        ],
        "train": [*train, ["by all means", "yes"]],
        "oos_test": [["who named the moon", "oos"]],
        "test": [["book me an attic", "book_hotel"]],
        "oos_train": [["how deep do moles dig", "oos"]],
    }


def slurp(sentence, scenario, action):
    labels = {"intent": f"{scenario}_{action}", "action": action, "scenario": scenario}
    return {"slurp_id": len(sentence), "sentence": sentence, **labels, "entities": []}


def snips(town):
    spans = [{"text": "What is the weather in "}, {"text": town, "entity": "city"}, {"text": " "}]
    return {"GetWeather": [{"data": [*spans, {"text": "tomorrow ", "entity": "timeRange"}]}]}


def sgd(service, *turns):
    """Each turn is its acts, a colon and its words. The person speaks first."""
    spoken = []
    for number, turn in enumerate(turns):
        acts, _, words = turn.partition(": ")
        actions = [{"act": act, "slot": "", "values": []} for act in acts.split()]
        frames = [{"actions": actions, "service": service, "slots": []}]
        speaker = ("USER", "SYSTEM")[number % 2]
        spoken.append({"frames": frames, "speaker": speaker, "utterance": words})
    return {"dialogue_id": "1_00000", "services": [service], "turns": spoken}


def booking(thing):
    return sgd(
        "Travel_1",
        f"INFORM_INTENT: I need a {thing}.",
        f"REQUEST: For which day is the {thing}?",
        "INFORM: Friday, please.",
        f"NOTIFY_SUCCESS: Your {thing} is booked.",
        "THANK_YOU: Thanks a lot.",
        f"REQ_MORE: Anything else besides the {thing}?",
        "NEGATE THANK_YOU: No, that is all.",
        "GOODBYE: Safe travels.",
    )


UNCLEAR_DIALOGUES = [
    sgd("Weather_1", "INFORM_INTENT: Is it wet?", "REQUEST: Where?", "INFORM: In Bath."),
    sgd("Travel_1", "INFORM_INTENT: A barge.", "NOTIFY_FAILURE: None left.", "THANK_YOU: Ta."),
    sgd("Travel_1", "INFORM_INTENT: A punt.", "OFFER: The red one?", "SELECT GOODBYE: Fine, bye."),
]
NEWS = (
    "I planted quinces along the north wall of the allotment.",
    "My brother moved to Tromsø to repair fishing boats.",
    "We adopted a greyhound and named her Biscuit.",
    "I began cello lessons with a teacher from Porto.",
    "The bakery where I work now opens on Sundays.",
    "I cycled the whole towpath before breakfast.",
    "Our choir is learning a Georgian harvest song.",
    "I sold the old van to a beekeeper.",
    "My niece won the regional chess final.",
    "I am painting the kitchen a deep green.",
    "We are saving for a sleeper train to Vienna.",
)


def locomo():
    conversation = {"speaker_a": "Ines", "speaker_b": "Tom"}
    # In the order of their names, where session_10 comes before session_2.
    for number, news in sorted(enumerate(NEWS, 1), key=str):
        conversation[f"session_{number}_date_time"] = f"9:00 am on {number} May, 2023"
        conversation[f"session_{number}"] = [
            {"speaker": "Ines", "dia_id": f"D{number}:1", "text": news},
            {"speaker": "Tom", "dia_id": f"D{number}:2", "text": f"That is news number {number}!"},
        ]
    conversation["session_3"][0]["blip_caption"] = "a thin dog on a sofa"

    def asked(question, category, *evidence, **answer):
        return {"question": question, **answer, "evidence": evidence, "category": category}

    qa = [
        asked("What did Ines name the greyhound?", 4, "D3:1", answer="Biscuit"),
        asked("How many rooms is Ines painting?", 1, "D10:1", answer=1),
        asked("Would Ines like a farm?", 3, answer="Likely"),
        asked("Who bought the van?", 1, "D8:1; D8:2", answer="A beekeeper"),
        asked("What did Tom plant?", 5, "D1:1", adversarial_answer="Quinces"),
    ]
    return [{"qa": qa, "conversation": conversation, "sample_id": "conv-1"}]


def bfcl(name, scenario, *said):
    turns = [[{"role": "user", "content": words}] for words in said]
    return {"id": name, "question": turns, "involved_classes": ["MemoryAPI"], "scenario": scenario}


def tau(task, trial):
    call = {"function": {"arguments": '{"id":"K9"}', "name": "find"}, "id": "c", "type": "function"}
    messages = [
        {"role": "system", "content": "You change flights for an airline."},
        {"role": "user", "content": f"Move booking K9 by {task + 1} days."},
        {"content": None, "role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "name": "find", "content": '{"seats": 3}'},
        {"content": "It is moved.", "role": "assistant"},
    ]
    return {"task_id": task, "reward": 1.0, "info": {}, "traj": messages, "trial": trial}


DOCUMENTS = {
    "oos-eval/data/data_full.json": clinc(),
    f"{WEATHER}/train_GetWeather_full.json": snips("Malmö"),
    f"{WEATHER}/validate_GetWeather.json": snips("Ghent"),
    "dstc8-schema-guided-dialogue/dev/dialogues_001.json": [booking("ferry"), *UNCLEAR_DIALOGUES],
    "dstc8-schema-guided-dialogue/dev/dialogues_010.json": [booking("coach")],
    "dstc8-schema-guided-dialogue/dev/dialogues_003.json": [booking("cabin")],
    "dstc8-schema-guided-dialogue/dev/dialogues_011.json": [booking("tandem")],
    "locomo/data/locomo10.json": locomo(),
    "tau-bench/historical_trajectories/gpt-4o-airline.json": [tau(0, 0), tau(1, 0), tau(0, 1)],
}
LINES = {
    "slurp/dataset/slurp/devel.jsonl": [
        slurp("dim the porch lamp", "iot", "hue_lightdim"),
        slurp("say something odd", "general", "quirky"),
        slurp("is frost due tonight", "weather", "query"),
        slurp("halve ninety", "qa", "maths"),
        slurp("who built the first canal", "qa", "factoid"),
    ],
    "self-instruct/data/seed_tasks.jsonl": [
        {"instruction": "Name a mood.", "instances": [{"input": "", "output": "Calm"}]},
        {"instruction": "Sort these.", "instances": [{"input": "b, a", "output": "a, b"}]},
    ],
    "grade-school-math/grade_school_math/data/test.jsonl": [
        {"question": "Ada has 9 pears. She eats 2. How many are left?", "answer": "#### 7"},
    ],
    "arena-hard-auto/data/arena-hard-v0.1/question.jsonl": [
        {"uid": "a", "cluster": "Queues", "prompt": "Write a lock-free queue in Zig."},
        {"uid": "b", "cluster": "Queues", "prompt": "Prove that my queue cannot starve a reader."},
    ],
    "FastChat/fastchat/llm_judge/data/mt_bench/question.jsonl": [
        {"question_id": 1, "category": "writing", "turns": ["Write an ode to fog.", "Shorter."]},
    ],
    f"{BFCL}/BFCL_v4_memory.json": [
        bfcl("memory_0-customer-0", "customer", "Where do I live?"),
        bfcl("memory_1-student-0", "student", "What do I study?"),
        bfcl("memory_2-finance-0", "finance", "What is my fund called?"),
    ],
    f"{BFCL}/possible_answer/BFCL_v4_memory.json": [
        {"id": "memory_2-finance-0", "ground_truth": ["Heron"]},
        {"id": "memory_1-student-0", "ground_truth": ["Geology"]},
        {"id": "memory_0-customer-0", "ground_truth": ["Cork"]},
    ],
    f"{BFCL}/memory_prereq_conversation/memory_customer.json": [
        bfcl("memory_prereq_0-customer-0", "customer", "I live in Cork.", "My kettle leaks."),
    ],
    f"{BFCL}/memory_prereq_conversation/memory_finance.json": [
        bfcl("memory_prereq_1-finance-0", "finance", "My fund is called Heron."),
    ],
}


def write_checkouts(folder):
    texts = {path: json.dumps(value, ensure_ascii=False) for path, value in DOCUMENTS.items()}
    texts |= {path: "\n".join(map(json.dumps, rows)) for path, rows in LINES.items()}
    for path, text in texts.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, "utf-8")
    return folder
