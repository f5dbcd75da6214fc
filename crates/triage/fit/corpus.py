"""Labelled sentences, from the public data and from ../sentences."""

import csv
import hashlib
import random
import re
import string
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kinds import KINDS

HERE = Path(__file__).parent
MOST_DISFL_QA = 900
CODES = 240
FOLDS = 3
QUESTION = re.compile(
    r"(wh(at|o|en|ere|y|ich)|how|is|are|am|do|does|did|can|could|will|would|should|has|have)s?\b"
)


@dataclass(frozen=True)
class Example:
    text: str
    kind: str
    source: str
    language: str = "en"

    @property
    def split(self) -> str:
        """By a hash, so that a sentence stays in its split as others come and go."""
        return "test" if digest("split " + key(self.text)) % 10 == 0 else "fit"

    @property
    def fold(self) -> int:
        return digest("fold " + key(self.text)) % FOLDS

    def forms(self) -> list[str]:
        """The sentence bare, and as a recogniser writes it. Their vectors differ."""
        bare = " ".join(re.sub(r"[.,?!:;\"]+(?=\s|$)", "", self.text.lower()).split())
        written = re.sub(r"\bi\b", "I", self.text[0].upper() + self.text[1:])
        if written[-1] not in ".?!":
            written += "?" if QUESTION.match(bare) else "."
        return [bare, written]


def key(text: str) -> str:
    return " ".join(re.sub(r"[^\w\s]", "", text.lower()).split())


def digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def model_written() -> Iterator[Example]:
    for path in sorted((HERE.parent / "sentences").glob("*/*.txt")):
        kind = path.stem.title().replace("_", "")
        if kind not in KINDS:
            raise SystemExit(f"{path} is not named after a kind")
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.strip():
                yield Example(line.strip(), kind, "model-written", path.parent.name)


def by_intent(data: Path, source: str) -> Iterator[Example]:
    """The first row of intents.tsv that matches a sentence labels it, up to `most` times."""
    rules = [rule for rule in read_table(HERE / "intents.tsv") if rule["source"] == source]
    taken: Counter[int] = Counter()
    for row in sorted(read_table(data / f"{source}.tsv"), key=lambda row: digest(row["sentence"])):
        for index, rule in enumerate(rules):
            if rule["intent"] == row["intent"] and re.search(rule["pattern"], row["sentence"]):
                if taken[index] < int(rule["most"]):
                    taken[index] += 1
                    yield Example(row["sentence"], rule["kind"], source)
                break


def general_knowledge(data: Path) -> Iterator[Example]:
    questions = {row["original"].strip() for row in read_table(data / "disfl-qa.tsv")}
    short = [question for question in questions if 3 <= len(question.split()) <= 12]
    for question in sorted(short, key=digest)[:MOST_DISFL_QA]:
        yield Example(question, "Chat", "disfl-qa")


def codes() -> Iterator[Example]:
    """Spelled letters and numbers, as a recogniser writes them. No label has words like theirs,
    so a network that has not seen any gives them whichever it likes."""
    chance = random.Random(0)

    def run(symbols: str) -> str:
        between = chance.choice(["", "", "", " ", "-", ", ", ". "])
        return between.join(chance.choices(symbols, k=chance.randint(2, 6)))

    for _ in range(CODES):
        parts = chance.choice(["ad", "ad", "ad", "a", "d", "da", "ada", "dd"])
        runs = (run(string.ascii_uppercase if it == "a" else string.digits) for it in parts)
        yield Example(chance.choice(["", " ", " ", "-"]).join(runs), "Chat", "generated")


def load(data: Path, exclude: Path | None) -> list[Example]:
    """Every sentence once, less the turns of the cases in `exclude`."""
    cases = read_table(exclude) if exclude else []
    seen = {key(turn) for case in cases for turn in (case["turns"] or "").split(">>")}
    public = [*by_intent(data, "slurp"), *by_intent(data, "clinc150"), *general_knowledge(data)]
    examples = []
    for example in [*model_written(), *public, *codes()]:
        if key(example.text) not in seen:
            seen.add(key(example.text))
            examples.append(example)
    return examples
