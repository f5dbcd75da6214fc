"""The questions to fit on, each with the passages that the product shortlists for it."""

import csv
import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
DECLINES = "{declines}"
# CLINC150 has 120 requests for each intent, with like ones side by side.
CLINC_STRIDE = 20


@dataclass(frozen=True)
class Candidate:
    text: str
    # As the reader gets it, after its heading or its FAQ entry's question.
    in_context: str
    signs: dict[str, float]
    is_faq: bool
    is_right: bool


@dataclass(frozen=True)
class Case:
    place: str
    # `answers`, `declines`, or `rewords` if it asks the same as an FAQ entry's question.
    kind: str
    question: str
    candidates: list[Candidate]

    @property
    def is_answerable(self) -> bool:
        return self.kind != "declines"

    @property
    def is_korean(self) -> bool:
        return self.place.endswith("-ko")

    def outcome(self, log_odds: list[float]) -> str:
        rights = [it.is_right for it in self.candidates]
        best, is_right = max(zip(log_odds, rights, strict=True), default=(0, False))
        said = "declined" if best <= 0 else "right" if is_right else "wrong"
        return f"{'answerable' if self.is_answerable else 'unanswerable'} {said}"


def rows(file: Path) -> list[list[str]]:
    with file.open() as lines:
        found = csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [row for row in found if row and not row[0].startswith("#")]


def questions(clinc: Path) -> dict[Path, list[list[str]]]:
    """For each place, its questions, each between its kind and a pattern for the answer."""
    found = {it: rows(it / "questions.tsv")[1:] for it in sorted((HERE / "places").iterdir())}
    requests = rows(clinc)
    found[HERE / "bank"] = [
        ["declines" if expected == DECLINES else "answers", text, expected]
        for intent, expected in rows(HERE / "bank/intents.tsv")
        for text in [row[0] for row in requests if row[1] == intent][::CLINC_STRIDE][:6]
    ]
    return found


def shortlisted(place: Path, asked: list[list[str]], program: Path, cache: Path) -> list[Case]:
    file = cache / f"{place.name}.jsonl"
    if not file.exists():
        is_korean = place.name.endswith("-ko")
        embedder = "multilingual-minilm-l12-v2" if is_korean else "all-minilm-l6-v2"
        lines = "\n".join(row[1] for row in asked).encode()
        command = [str(program), str(place / "documents"), embedder]
        file.write_bytes(subprocess.check_output(command, input=lines))
    cases = []
    for (kind, question, expected), line in zip(asked, file.read_text().splitlines(), strict=True):
        candidates = [
            Candidate(
                it["text"],
                it["in_context"],
                it["signs"],
                it["is_faq"],
                expected != DECLINES and bool(re.search(expected, it["text"], re.IGNORECASE)),
            )
            for it in json.loads(line)
        ]
        cases.append(Case(place.name, kind, question, candidates))
    return cases


def load(clinc: Path, program: Path, cache: Path) -> list[Case]:
    cache.mkdir(parents=True, exist_ok=True)
    places = questions(clinc).items()
    return [case for place, asked in places for case in shortlisted(place, asked, program, cache)]
