"""Whole conversations, for the memory and savings benchmarks. Nothing is trained on them."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, Field, model_validator

LONG_CHATS = 5
PEOPLE = ("customer", "finance")
AGENT_SESSIONS = 25
UNANSWERABLE = 5  # LoCoMo's category for questions with a false premise
BFCL = "berkeley-function-call-leaderboard/bfcl_eval/data"


class LocomoTurn(BaseModel):
    speaker: str
    dia_id: str
    text: str
    blip_caption: str | None = None


class LocomoConversation(BaseModel):
    speaker_a: str
    sessions: dict[int, list[LocomoTurn]] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def gather_sessions(cls, fields):
        if not isinstance(fields, dict):
            return fields
        keys = filter(None, (re.fullmatch(r"session_(\d+)", key) for key in fields))
        return fields | {"sessions": {key[1]: fields[key[0]] for key in keys}}


class LocomoQuestion(BaseModel):
    question: str
    category: int
    evidence: list[str]
    answer: str | int | None = None


class LocomoChat(BaseModel):
    sample_id: str
    conversation: LocomoConversation
    qa: list[LocomoQuestion]


def locomo(files):
    for chat in files.json("data/locomo10.json", list[LocomoChat])[:LONG_CHATS]:
        sessions = chat.conversation.sessions
        turns = [turn for number in sorted(sessions) for turn in sessions[number]]
        index = {turn.dia_id: number for number, turn in enumerate(turns)}
        messages = [
            {
                "role": "user" if turn.speaker == chat.conversation.speaker_a else "assistant",
                "content": f"{turn.speaker}: {turn.text}"
                + (f" [picture: {turn.blip_caption}]" if turn.blip_caption else ""),
            }
            for turn in turns
        ]
        questions = [
            {
                "question": each.question,
                "answer": str(each.answer),
                "evidence": [index[turn] for turn in each.evidence],
            }
            for each in chat.qa
            if each.category != UNANSWERABLE and each.answer is not None
            # A few cite nothing, or a turn that does not exist.
            if each.evidence and set(each.evidence) <= index.keys()
        ]
        if not questions:
            raise files.changed(f"no question of {chat.sample_id} has an answer and evidence")
        yield {"id": chat.sample_id, "messages": messages, "questions": questions}


class BfclMessage(BaseModel):
    content: str


class BfclEntry(BaseModel):
    id: str
    scenario: str
    question: list[Annotated[list[BfclMessage], Field(min_length=1)]] = Field(min_length=1)

    def said(self):
        return [message.content for turn in self.question for message in turn]


class BfclAnswer(BaseModel):
    id: str
    ground_truth: list[str]


def bfcl(files):
    asked = files.json_lines(f"{BFCL}/BFCL_v4_memory.json", BfclEntry)
    accepted = files.json_lines(f"{BFCL}/possible_answer/BFCL_v4_memory.json", BfclAnswer)
    answers = {answer.id: answer.ground_truth for answer in accepted}
    if lacking := [entry.id for entry in asked if entry.id not in answers]:
        raise files.changed(f"the question {lacking[0]} has no answer")
    for person in PEOPLE:
        told = files.json_lines(
            f"{BFCL}/memory_prereq_conversation/memory_{person}.json", BfclEntry
        )
        questions = [
            {"question": entry.said()[0], "answers": answers[entry.id]}
            for entry in asked
            if entry.scenario == person
        ]
        if not (told and questions):
            raise files.changed(f"the scenario {person} lacks conversations or questions")
        conversations = [entry.said() for entry in told]
        yield {"id": person, "conversations": conversations, "questions": questions}


class TauRun(BaseModel):
    task_id: int
    trial: int
    traj: list[dict[str, Any]]


def tau_bench(files):
    runs = files.json("historical_trajectories/gpt-4o-airline.json", list[TauRun])
    for run in [run for run in runs if run.trial == 0][:AGENT_SESSIONS]:
        if not all("role" in message for message in run.traj):
            raise files.changed(f"a message of task {run.task_id} has no role")
        yield {"id": f"airline-{run.task_id}", "messages": run.traj}


READERS = {"long-chats": locomo, "recall": bfcl, "agent-sessions": tau_bench}
