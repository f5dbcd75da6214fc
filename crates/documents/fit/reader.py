"""Fits the reader's low-rank adapter (LoRA), and prints its calibration and its score on places
that it never saw.

usage: reader.py CLINC150.tsv CANDIDATES CACHE
CANDIDATES is the built example of that name. Empty the folder CACHE when a place changes.
"""

import math
import random
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import torch
from cases import HERE, Case, load
from t5 import DEVICE, AdaptedT5
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoTokenizer

BASE = "google/flan-t5-base"
ADAPTER = HERE.parents[2] / "models/adapters/reader-1.safetensors"
# As in crates/embed/src/reader.rs.
PROMPT = "Does that answer", "yes or no"
QUESTION_TOKENS, PASSAGE_TOKENS = 56, 112
EPOCHS, LEARNING_RATE = 3, 2.5e-3
QUESTIONS_PER_STEP, PASSAGES_PER_QUESTION = 16, 3
# As in crates/documents/src/reader.rs.
SURE = 3.0
# Every sixth place is kept for the calibration and the score.
HELD_OUT = 6
# An entry is still the one to read out if its answer says nothing by itself.
EMPTY_ANSWERS = [
    "Yes.",
    "No.",
    "It depends.",
    "See our website.",
    "Please ask at the desk.",
    "Leaflet {n} explains this.",
    "See section {n}.",
    "Details are on page {n}.",
]


class Reader:
    def __init__(self) -> None:
        torch.manual_seed(0)
        self.tokenizer = AutoTokenizer.from_pretrained(BASE)
        self.model = AdaptedT5(BASE, *self.tokens("yes", 1), *self.tokens("no", 1))

    def tokens(self, text: str, limit: int) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False).input_ids[:limit])

    def prompt(self, question: str, passage: str) -> list[int]:
        return [
            *self.tokens(passage, PASSAGE_TOKENS - 1),
            *self.tokens(f'{PROMPT[0]} "{question.strip()}"', QUESTION_TOKENS - 1),
            *self.tokens(PROMPT[1], QUESTION_TOKENS),
            self.tokenizer.eos_token_id,
        ]

    def log_odds(self, pairs: list[tuple[str, str]]) -> torch.Tensor:
        return self.model.log_odds([self.prompt(*pair) for pair in pairs])


@dataclass
class Example:
    """A question, and how the reader has done on it. Time goes to what it finds hard."""

    case: Case
    loss: float = math.inf
    log_odds: dict[int, float] = field(default_factory=dict)

    def is_due(self, chance: random.Random) -> bool:
        return chance.random() < max(0.25, 4 * self.loss)

    def choose(self, chance: random.Random) -> list[int]:
        """A right passage if there is one, and the wrong ones that are likeliest to be taken."""
        passages = self.case.candidates
        right = [at for at, it in enumerate(passages) if it.is_right][:1]
        wrong = [at for at, it in enumerate(passages) if not it.is_right]
        wrong.sort(key=lambda at: chance.gauss(0, 0.7) - self.log_odds.get(at, -1 - at / 2))
        return (right + wrong)[:PASSAGES_PER_QUESTION]

    def pairs(self, chosen: list[int], chance: random.Random) -> list[tuple[str, str]]:
        """At times they are as a recogniser or a terse FAQ would have them."""
        question = self.case.question
        if chance.random() < 0.15:
            question = question.lower()
        if chance.random() < 0.15:
            question = question.rstrip("?.") + chance.choice(["", "."])
        is_terse = self.case.kind != "answers" and chance.random() < 0.3

        def passage(at: int) -> str:
            candidate = self.case.candidates[at]
            if not (is_terse and candidate.is_faq):
                return candidate.in_context
            answer = chance.choice(EMPTY_ANSWERS).format(n=chance.randrange(200))
            return candidate.in_context.replace(candidate.text, answer)

        return [(question, passage(at)) for at in chosen]

    def judge(self, chosen: list[int], log_odds: torch.Tensor) -> torch.Tensor:
        """Each passage is judged alone, and against its rivals and declining, which scores zero."""
        rights = [self.case.candidates[at].is_right for at in chosen]
        labels = torch.tensor(rights, device=DEVICE).float()
        alone = binary_cross_entropy_with_logits(log_odds, labels, reduction="sum")
        options = torch.cat([log_odds, torch.zeros(1, device=DEVICE)])
        loss = alone / 2 - options.log_softmax(0)[0 if rights[0] else -1]
        self.loss = loss.item()
        self.log_odds.update(zip(chosen, log_odds.tolist(), strict=True))
        return loss


def fit(reader: Reader, cases: list[Case]) -> None:
    chance = random.Random(0)
    examples = [Example(case) for case in cases if case.candidates]
    weights = reader.model.parameters()
    optimizer = torch.optim.AdamW(weights, fused=True)
    for epoch in range(EPOCHS):
        due = [it for it in examples if it.is_due(chance)]
        chance.shuffle(due)
        for start in range(0, len(due), QUESTIONS_PER_STEP):
            batch = due[start : start + QUESTIONS_PER_STEP]
            chosen = [it.choose(chance) for it in batch]
            pairs = [it.pairs(own, chance) for it, own in zip(batch, chosen, strict=True)]
            log_odds = reader.log_odds([pair for own in pairs for pair in own])
            losses = map(Example.judge, batch, chosen, log_odds.split([len(it) for it in chosen]))
            torch.stack(list(losses)).mean().backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            done = (epoch + (start + 1) / len(due)) / EPOCHS
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(60 * done, 1 - done)
            optimizer.step()
            optimizer.zero_grad()
        print(f"epoch {epoch + 1}: loss {sum(it.loss for it in examples) / len(examples):.3f}")


def read(reader: Reader, cases: list[Case]) -> list[list[float]]:
    pairs = [(case.question, it.in_context) for case in cases for it in case.candidates]
    with torch.no_grad():
        batches = [reader.log_odds(pairs[at : at + 48]) for at in range(0, len(pairs), 48)]
    return [it.tolist() for it in torch.cat(batches).split([len(it.candidates) for it in cases])]


def split(cases: list[Case]) -> tuple[list[Case], list[Case]]:
    """Those to fit on, and those to score."""
    english = [case for case in cases if not case.is_korean]
    held_out = sorted({case.place for case in english})[::HELD_OUT]
    fitted = [case for case in english if case.place not in held_out]
    return fitted, [case for case in english if case.place in held_out]


def signs(scores: list[float]) -> torch.Tensor:
    return torch.tensor([[it, 1, math.log(rank)] for rank, it in enumerate(scores, 1)]).view(-1, 3)


def calibrate(cases: list[Case], scores: list[list[float]]) -> torch.Tensor:
    """The weights of `signs` that make the right passages, or else declining, likeliest."""
    weights = torch.zeros(3, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=50, line_search_fn="strong_wolfe")

    def surprise(case: Case, own: list[float]) -> torch.Tensor:
        options = torch.cat([signs(own) @ weights, torch.zeros(1)])
        rights = [it.is_right for it in case.candidates]
        return options.logsumexp(0) - options[[*rights, not any(rights)]].logsumexp(0)

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        mean = torch.stack(list(map(surprise, cases, scores))).mean()
        mean.backward()
        return mean

    optimizer.step(loss)
    return weights.detach()


def report(cases: list[Case], scores: list[list[float]]) -> None:
    weights = calibrate(cases, scores)
    print("SCALE, BIAS and PER_LOG_RANK:", [round(it, 2) for it in weights.tolist()])
    counts: Counter[str] = Counter()
    for case, own in zip(cases, scores, strict=True):
        log_odds = (signs(own) @ weights).tolist()
        last = next((at for at, it in enumerate(log_odds) if it >= SURE), len(own))
        counts[case.outcome([it if at <= last else -1 for at, it in enumerate(log_odds)])] += 1
    print(dict(sorted(counts.items())))


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    fitted, held_out = split(load(*map(Path, sys.argv[1:])))
    reader = Reader()
    fit(reader, fitted)
    reader.model.save(ADAPTER)
    report(held_out, read(reader, held_out))


if __name__ == "__main__":
    main()
