"""Fits heads/answers.json, which chooses a passage where the reader is not installed or the
question is not in English, and prints how each place scores when it is left out of the fit.

usage: weights.py CLINC150.tsv CANDIDATES CACHE
CANDIDATES is the built example of that name. Empty the folder CACHE when a sign or a place changes.
"""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import TypeAlias

import numpy as np
from cases import HERE, Case, load
from numpy.typing import NDArray
from scipy.optimize import minimize

Floats: TypeAlias = NDArray[np.float64]

SIGNS = ["bias", "likeness", "lead", "keywords", "rare", "gap"]
SHRINKAGE = 0.03
# The other English places ask many trick questions, which would teach it to distrust shared words.
PLAIN_PLACES = (
    "bank campsite campus clinic council essays ferry garden help history hotel leisure theatre "
    "water"
)
# The length of a shortlist.
MAX_OPTIONS = 8


def fit(cases: list[Case]) -> dict[str, float]:
    """A multinomial logistic regression, in which declining is one more option and scores zero."""
    values = np.zeros((len(cases), MAX_OPTIONS, len(SIGNS)))
    exists = np.zeros((len(cases), MAX_OPTIONS))
    right = np.zeros_like(exists)
    for row, case in enumerate(cases):
        for at, candidate in enumerate(case.candidates):
            values[row, at] = [candidate.signs[name] for name in SIGNS]
            exists[row, at] = 1
            right[row, at] = candidate.is_right

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = np.exp(np.clip(values @ weights, -40, 40)) * exists
        total = 1 + odds.sum(1, keepdims=True)
        good = (odds * right).sum(1, keepdims=True) + 1 - right.max(1, keepdims=True)
        slope = np.tensordot(odds / total - odds * right / good, values, 2)
        value = np.log(total / good).sum() + SHRINKAGE * weights @ weights
        return value, slope + 2 * SHRINKAGE * weights

    best = minimize(loss, np.zeros(len(SIGNS)), jac=True, method="L-BFGS-B").x
    return {name: round(float(weight), 2) for name, weight in zip(SIGNS, best, strict=True)}


def outcome(case: Case, weights: dict[str, float]) -> str:
    return case.outcome(
        [sum(weights[name] * it.signs[name] for name in SIGNS) for it in case.candidates]
    )


def report(title: str, cases: list[Case]) -> None:
    counts: Counter[str] = Counter()
    for place in {case.place for case in cases}:
        weights = fit([case for case in cases if case.place != place])
        counts.update(outcome(case, weights) for case in cases if case.place == place)
    print(title, dict(sorted(counts.items())))


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    cases = load(*map(Path, sys.argv[1:]))
    english = [case for case in cases if case.place in PLAIN_PLACES.split()]
    korean = [case for case in cases if case.is_korean]
    report("English", english)
    report("Korean", korean)
    weights = {"unread": fit(english), "east_asian": fit(korean)}
    (HERE.parent / "heads/answers.json").write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
