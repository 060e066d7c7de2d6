"""Labelled turns for the router. Each reader gives its source's training rows and its dev rows."""

from typing import Literal

from pydantic import BaseModel, Field

from . import intents

SNIPS_TRAINING_ROWS = 600  # of 2,000, so that weather does not swamp the other intents
GSM8K_ROWS = 200  # in each split


def said(words, intent="other", **more):
    return {"intent": intent, "messages": [{"role": "user", "content": words}], **more}


def alternately(rows):
    return rows[::2], rows[1::2]


class Clinc(BaseModel):
    train: list[tuple[str, str]]
    val: list[tuple[str, str]]
    oos_train: list[tuple[str, str]]
    oos_val: list[tuple[str, str]]


def clinc150(files):
    data = files.json("data/data_full.json", Clinc)
    return [
        [said(words, intent) for words, label in split if (intent := intents.of_clinc150(label))]
        for split in (data.train + data.oos_train, data.val + data.oos_val)
    ]


class SlurpRow(BaseModel):
    sentence: str
    scenario: str
    action: str


def slurp(files):
    rows = files.json_lines("dataset/slurp/devel.jsonl", SlurpRow)
    labelled = ((row.sentence, intents.of_slurp(row.scenario, row.action)) for row in rows)
    return alternately([said(words, intent) for words, intent in labelled if intent])


class SnipsSpan(BaseModel):
    text: str
    entity: str | None = None


class SnipsQuery(BaseModel):
    data: list[SnipsSpan]


class Snips(BaseModel):
    queries: list[SnipsQuery] = Field(alias="GetWeather")


def snips(files):
    def rows(name):
        path = f"2017-06-custom-intent-engines/GetWeather/{name}"
        return [
            said(
                "".join(span.text for span in query.data).strip(),
                "weather",
                slots={span.entity: span.text.strip() for span in query.data if span.entity},
            )
            for query in files.json(path, Snips).queries
        ]

    train = rows("train_GetWeather_full.json")[:SNIPS_TRAINING_ROWS]
    return train, rows("validate_GetWeather.json")


class SgdAction(BaseModel):
    act: str


class SgdFrame(BaseModel):
    service: str
    actions: list[SgdAction]


class SgdTurn(BaseModel):
    speaker: Literal["USER", "SYSTEM"]
    utterance: str
    frames: list[SgdFrame]

    def acts(self):
        return {action.act for frame in self.frames for action in frame.actions}

    def message(self):
        return {
            "role": "user" if self.speaker == "USER" else "assistant",
            "content": self.utterance,
        }


class SgdDialogue(BaseModel):
    turns: list[SgdTurn]


def sgd(files):
    """A person's turn with the exchange before it, so a dialogue's first turn gives no row."""

    def rows(number):
        for dialogue in files.json(f"dev/dialogues_{number:03}.json", list[SgdDialogue]):
            turns = dialogue.turns
            for three in zip(turns, turns[1:], turns[2:], strict=False):
                _, reply, turn = three
                services = [frame.service for frame in turn.frames]
                intent = intents.of_sgd(turn.acts(), services, reply.acts())
                if intent and turn.speaker == "USER":
                    yield {"intent": intent, "messages": [each.message() for each in three]}

    # For each split, a file whose dialogues use one service and a file whose dialogues use several.
    return [*rows(1), *rows(10)], [*rows(3), *rows(11)]


class SeedInstance(BaseModel):
    input: str


class SeedTask(BaseModel):
    instruction: str
    instances: list[SeedInstance] = Field(min_length=1)


def self_instruct(files):
    tasks = files.json_lines("data/seed_tasks.jsonl", SeedTask)
    return [said(f"{task.instruction}\n{task.instances[0].input}".strip()) for task in tasks], []


class WordProblem(BaseModel):
    question: str


def gsm8k(files):
    problems = files.json_lines("grade_school_math/data/test.jsonl", WordProblem)
    rows = [said(problem.question) for problem in problems]
    return rows[:GSM8K_ROWS], rows[GSM8K_ROWS : 2 * GSM8K_ROWS]


class ArenaQuestion(BaseModel):
    prompt: str


def arena_hard(files):
    questions = files.json_lines("data/arena-hard-v0.1/question.jsonl", ArenaQuestion)
    return alternately([said(question.prompt) for question in questions])


class MtBenchQuestion(BaseModel):
    turns: list[str] = Field(min_length=1)


def mt_bench(files):
    path = "fastchat/llm_judge/data/mt_bench/question.jsonl"
    return [], [said(question.turns[0]) for question in files.json_lines(path, MtBenchQuestion)]


READERS = (clinc150, slurp, snips, sgd, self_instruct, gsm8k, arena_hard, mt_bench)


def unseen(dev, train):
    """Different people wrote a few of the same sentences, which would flatter the dev figures."""

    def words(row):
        return tuple(message["content"].casefold().strip() for message in row["messages"])

    seen = set(map(words, train))
    return [row for row in dev if words(row) not in seen]
