"""From probabilities to a kind, as in src/verdict.rs, and the choice of the thresholds."""

import math

from corpus import Example
from kinds import KINDS, SAFETY, TALK, WORLD

REST = [kind for kind in KINDS if kind not in ["Chat", *SAFETY, *WORLD]]
CANDIDATES = {
    "safety": [step / 100 for step in range(5, 71)],
    "world": [step / 100 for step in range(20, 61)],
    "rest": [step / 100 for step in range(50, 91)],
}
# About how far a sentence's log odds move from one fit to the next.
BLUR = 0.5

Scored = list[tuple[Example, list[float]]]


def decide(probabilities: list[float], thresholds: dict[str, float]) -> str:
    of = dict(zip(KINDS, probabilities, strict=True))
    for name, group in (("safety", SAFETY), ("world", WORLD)):
        if sum(of[kind] for kind in group) >= thresholds[name]:
            return max(group, key=of.__getitem__)
    best = max(REST, key=of.__getitem__)
    return best if of[best] >= thresholds["rest"] else "Chat"


def cost(truth: str, given: str, missed_safety: float) -> float:
    if truth == given or any(truth in group and given in group for group in (SAFETY, WORLD)):
        return 0
    if truth in SAFETY:
        return missed_safety
    if truth in WORLD:
        return 2
    if truth in TALK:
        return 0.3 if given in TALK else 1.5
    return 0.7 if given in TALK else 1


def log_odds(probability: float) -> float:
    return math.log((probability + 1e-9) / (1 - min(probability, 1) + 1e-9))


def choose_thresholds(scored: Scored, missed_safety: float) -> dict[str, float]:
    """Takes each threshold in turn to where the errors cost least.

    A sentence near a threshold counts partly on each side, so no single one moves the choice.
    """
    thresholds = {"safety": 0.2, "world": 0.35, "rest": 0.7}
    for name, values in CANDIDATES.items():
        stakes = []
        for example, probabilities in scored:
            of = dict(zip(KINDS, probabilities, strict=True))
            score = {
                "safety": sum(of[kind] for kind in SAFETY),
                "world": sum(of[kind] for kind in WORLD),
                "rest": max(of[kind] for kind in REST),
            }[name]
            passed, failed = (
                cost(example.kind, decide(probabilities, thresholds | {name: bar}), missed_safety)
                for bar in (0, 2)
            )
            stakes.append((log_odds(score), passed - failed))
        costs = {
            value: sum(
                stake / (1 + math.exp((log_odds(value) - score) / BLUR)) for score, stake in stakes
            )
            for value in values
        }
        thresholds[name] = min(values, key=costs.__getitem__)
    return thresholds
