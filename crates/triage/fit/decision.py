"""From probabilities to a kind, as in src/verdict.rs, and the choice of the thresholds."""

import statistics

from corpus import Example
from kinds import KINDS, SAFETY, TALK, WORLD

REST = [kind for kind in KINDS if kind not in ["Chat", *SAFETY, *WORLD]]
CANDIDATES = {
    "safety": [step / 100 for step in range(8, 71, 2)],
    "world": [step / 100 for step in range(20, 51, 5)],
    "rest": [step / 100 for step in range(50, 91, 5)],
}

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


def choose_thresholds(scored: Scored, missed_safety: float) -> dict[str, float]:
    """Takes each threshold in turn to where the errors cost least."""
    thresholds = {"safety": 0.2, "world": 0.35, "rest": 0.7}
    for name, values in CANDIDATES.items():
        costs = {
            value: sum(
                cost(e.kind, decide(p, thresholds | {name: value}), missed_safety)
                for e, p in scored
            )
            for value in values
        }
        # The curve is flat and noisy near its least, so the middle of that stretch is taken.
        near = [value for value in values if costs[value] <= 1.05 * min(costs.values())]
        thresholds[name] = statistics.median_low(near)
    return thresholds
