"""Fits ../heads/tagger.safetensors and prints its figures. See docs/triage.md."""

import argparse
import json
import math
import random
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import corpus
import grammar
import torch
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn import functional

FORMAT = 1
CRATE = Path(__file__).parent.parent
# In the order of `Mood` and `Role` in src/tagger.rs.
MOODS = ["Command", "Denial", "Qualified", "Question", "Statement"]
ROLES = ["Filler", "Detail", "Aside", "Context", "On", "Off"]
DRAWS = {"Command": 90, "Denial": 16, "Qualified": 36, "Question": 18, "Statement": 28}
ROUNDS = 2200
BATCH = 128
WIDTH = 48
STATE = 64
HIDDEN = 96
# As in src/tagger.rs.
SURE_OF_COMMAND = 0.6
UNKNOWN = "?"
NO_ROLE = -100
WORD = re.compile(r"(\d+(?:[.,:/]\d+)*|[^\W\d_]+(?:['\u2019][^\W\d_]+)*)([\W_]*)")
REMARK = re.compile(r"(I|I'm|I've|My|We|We're|It's|The|Our|That|This|She|He|There's) [^,?]*\.$")
# A remark with one of these could change the command that it stands beside.
WEIGHTY = re.compile(r"(?i)\b(if|when|don't|not|never|later|tomorrow|want|need|like|mind|mean)\b")
PROBES = [
    "It\u2019s 7:30, so could you warm the zorbulator up to 21.5?",
    "Don't switch off 3 lights. Ever!",
    "불 켜 줘",
]


@dataclass
class Sentence:
    words: list[tuple[str, str]]
    mood: str
    # Public sentences have none.
    roles: list[str] | None = None


def split(text: str) -> list[tuple[str, str]]:
    """Each word in lower case, with no apostrophe, and what follows it."""
    return [(re.sub("['\u2019]", "", word.lower()), gap) for word, gap in WORD.findall(text)]


def features(word: str, gap: str) -> list[str]:
    """The word, its ending and the mark after it. src/tagger.rs must give the same ones."""
    if word[0] in "0123456789":
        is_small = word.isdigit() and int(word) <= 12
        word = "#:" if ":" in word else "#" if is_small else "##"
    mark = next((mark for mark in "?.!,;" if mark in gap), "")
    return [word, "~" + word[-2:], "^" + mark]


def drawn(rules: dict[str, grammar.Choice], mood: str, chance: random.Random) -> Sentence:
    words: list[tuple[str, str]] = []
    roles = []
    for text, role in grammar.draw(rules, rules[mood], chance):
        own = split(text)
        if words and not own:
            words[-1] = (words[-1][0], words[-1][1] + text)
        words += own
        roles += [role] * len(own)
    # Some recognisers write no marks.
    if chance.random() < 0.1:
        words = [(word, "") for word, _ in words]
    return Sentence(words, mood, roles)


def other_talk(examples: list[corpus.Example]) -> list[Sentence]:
    """Questions and statements on any subject, none of which is a command to a device."""
    sentences = []
    for example in examples:
        written = example.forms()[-1]
        if example.language != "en" or example.kind in ("Action", "FollowUp"):
            continue
        if re.match(r"(Wh|How (?!about)|Is|Are|Did|Does|Was)", written):
            sentences.append(Sentence(split(written), "Question"))
        elif REMARK.match(written) and not WEIGHTY.search(written):
            sentences.append(Sentence(split(written), "Statement"))
    return sentences


def examples_to_fit(examples: list[corpus.Example], data: Path) -> list[Sentence]:
    rules = grammar.load(CRATE / "commands" / "grammar.txt")
    chat = [e.text for e in examples if e.kind == "Chat" and e.source == "model-written"]
    # People's own short statements, so that a remark is told by its place and not by its words.
    spoken = " ".join(row["text"] or "" for row in corpus.read_table(data / "primock57.tsv"))
    chat += sorted(set(re.findall(r"(?<=[.?] )[A-Z][a-zA-Z' ]{12,45}\.", spoken)))
    remarks = [text for text in chat if REMARK.match(text) and not WEIGHTY.search(text)]
    rules["remark"] = grammar.Choice([[text[:-1]] for text in remarks], [1] * len(remarks))
    chance = random.Random(0)
    others = other_talk(examples)
    sentences = []
    for _ in range(ROUNDS):
        for mood, count in DRAWS.items():
            sentences += [drawn(rules, mood, chance) for _ in range(count)]
        sentences += chance.sample(others, 10)
    return [sentence for sentence in sentences if sentence.words]


class Tagger:
    """A bidirectional GRU. A word's role comes from its states, and the mood from their maxima."""

    def __init__(self, vocabulary: list[str]) -> None:
        self.vocabulary = vocabulary
        self.rows = {feature: row for row, feature in enumerate(vocabulary)}
        self.layers = nn.ModuleDict(
            {
                "words": nn.Embedding(len(vocabulary), WIDTH),
                "gru": nn.GRU(WIDTH, STATE, batch_first=True, bidirectional=True),
                "mood_hidden": nn.Linear(2 * STATE, HIDDEN),
                "mood": nn.Linear(HIDDEN, len(MOODS)),
                "role_hidden": nn.Linear(2 * STATE, HIDDEN),
                "role": nn.Linear(HIDDEN, len(ROLES)),
            }
        )
        nn.init.normal_(self.layers["words"].weight, std=0.2)

    def look_up(self, words: list[tuple[str, str]]) -> list[list[int]]:
        return [[self.rows.get(feature, 0) for feature in features(*word)] for word in words]

    def logits(self, rows: Tensor, dropout: float = 0) -> tuple[Tensor, Tensor]:
        layers = self.layers
        states, _ = layers["gru"](functional.dropout(layers["words"](rows).sum(2), dropout))
        moods = layers["mood"](layers["mood_hidden"](states.amax(1)).relu())
        return moods, layers["role"](layers["role_hidden"](states).relu())

    def probabilities(self, words: list[tuple[str, str]]) -> tuple[list[float], list[list[float]]]:
        with torch.no_grad():
            moods, roles = self.logits(torch.tensor([self.look_up(words)]))
        return moods[0].softmax(0).tolist(), roles[0].softmax(1).tolist()


def batches(sentences: list[Sentence]) -> list[list[Sentence]]:
    """Each has sentences of one length, so that nothing is padded."""
    by_length: dict[int, list[Sentence]] = {}
    for sentence in sentences:
        by_length.setdefault(len(sentence.words), []).append(sentence)
    found = [
        each[at : at + BATCH] for each in by_length.values() for at in range(0, len(each), BATCH)
    ]
    random.Random(0).shuffle(found)
    return found


def train(sentences: list[Sentence]) -> Tagger:
    torch.manual_seed(0)
    # A word that only other talk has would come to stand for a question.
    counts = Counter(f for s in sentences if s.roles for word in s.words for f in features(*word))
    tagger = Tagger([UNKNOWN, *sorted(feature for feature, n in counts.items() if n >= 20)])
    # The rarer a word, the more often it is hidden, as a new sentence's would be unknown.
    hiding = torch.tensor([min(0.3, 4 / math.sqrt(counts[f] + 1)) for f in tagger.vocabulary])
    steps = batches(sentences)
    optimiser = torch.optim.AdamW(tagger.layers.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, total_steps=len(steps))
    for batch in steps:
        rows = torch.tensor([tagger.look_up(sentence.words) for sentence in batch])
        rows = rows * (torch.rand(rows.shape) >= hiding[rows])
        moods = torch.tensor([MOODS.index(sentence.mood) for sentence in batch])
        roles = torch.tensor(
            [list(map(ROLES.index, s.roles or [])) or [NO_ROLE] * len(s.words) for s in batch]
        )
        mood_logits, role_logits = tagger.logits(rows, dropout=0.15)
        loss = functional.cross_entropy(mood_logits, moods, reduction="sum")
        role_loss = functional.cross_entropy(role_logits.mT, roles, reduction="sum")
        optimiser.zero_grad()
        ((loss + role_loss / 3) / BATCH).backward()
        nn.utils.clip_grad_norm_(tagger.layers.parameters(), 1)
        optimiser.step()
        schedule.step()
    # Rounded as they will be stored, so that the figures are those of the file.
    tagger.layers.half().float()
    return tagger


def write(tagger: Tagger) -> None:
    probes = []
    for text in PROBES:
        moods, roles = tagger.probabilities(split(text))
        probes.append({"words": split(text), "moods": moods, "roles": roles})
    head = {"format": FORMAT, "vocabulary": tagger.vocabulary, "probes": probes}
    tensors = {name: tensor.half() for name, tensor in tagger.layers.state_dict().items()}
    metadata = {"head": json.dumps(head, ensure_ascii=False, separators=(",", ":"))}
    (CRATE / "heads" / "tagger.safetensors").write_bytes(save(tensors, metadata))


def report(tagger: Tagger, name: str, sentences: list[Sentence], show_errors: bool) -> None:
    for mood in MOODS:
        own = [sentence for sentence in sentences if sentence.mood == mood]
        taken = [tagger.probabilities(sentence.words)[0][0] >= SURE_OF_COMMAND for sentence in own]
        if own:
            print(f"{name:14}{mood:10} taken for a command: {sum(taken)} of {len(own)}")
        for sentence, is_command in zip(own, taken, strict=True):
            if show_errors and is_command != (mood == "Command"):
                print("   ", "".join(word + gap for word, gap in sentence.words))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the public data")
    parser.add_argument("--exclude", type=Path, help="test cases whose turns are left out")
    parser.add_argument("--errors", action="store_true", help="list the test sentences' errors")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    examples = corpus.load(arguments.data, arguments.exclude)
    to_fit = [example for example in examples if example.split == "fit"]
    tagger = train(examples_to_fit(to_fit, arguments.data))
    write(tagger)
    rows = corpus.read_table(CRATE / "commands" / "test.tsv")
    written = [Sentence(split(row["sentence"]), row["mood"]) for row in rows]
    report(tagger, "about devices", written, arguments.errors)
    tested = other_talk([example for example in examples if example.split == "test"])
    report(tagger, "other talk", tested, arguments.errors)


if __name__ == "__main__":
    main()
