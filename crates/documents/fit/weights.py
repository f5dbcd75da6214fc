"""Fits heads/answers.json, and prints how each place scores when it is left out of the fit.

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
# For each head, its signs or their weights.
Layout = dict[str, list[str]]
Weights = dict[str, dict[str, float]]

COMPARED = ["entails", "contradicts"]
JUDGED = ["answers", "answers_closed", "closed", "confirms", "confirms_faq"]
READ: Layout = {
    "passage": ["bias", "alone", "lead", "rare", "gap", "faq", "swapped", *JUDGED, *COMPARED],
    "entry": ["bias", "alone", "lead", "rare", "gap", *COMPARED],
}
UNREAD: Layout = {"unread": ["bias", "likeness", "lead", "keywords", "rare", "gap"]}
EAST_ASIAN: Layout = {"east_asian": UNREAD["unread"]}
# Added to the fitted weights. A wrong sentence costs more than a decline. The places have more near
# misses of FAQ entries than visitors ask, and those would have too many rewordings declined.
MARGINS = {("passage", "bias"): -1.0, ("passage", "faq"): 0.5, ("entry", "bias"): 0.5}
SHRINKAGE = 0.03
# Four passages, by two heads each.
MAX_OPTIONS = 8


def options(case: Case, heads: list[str]) -> list[tuple[str, dict[str, float], bool]]:
    """Each way to answer: a head, a passage's signs, and whether that passage is right."""
    return [
        (head, it.signs, it.is_right)
        for it in case.candidates
        for head in heads
        if it.is_faq or head != "entry"
    ]


def fit(cases: list[Case], layout: Layout) -> Weights:
    """A multinomial logistic regression, in which declining is one more option and scores zero."""
    columns = [(head, name) for head, names in layout.items() for name in names]
    values = np.zeros((len(cases), MAX_OPTIONS, len(columns)))
    exists = np.zeros((len(cases), MAX_OPTIONS))
    right = np.zeros_like(exists)
    for row, case in enumerate(cases):
        for at, (head, signs, is_right) in enumerate(options(case, list(layout))):
            values[row, at] = [signs.get(name, 0) if own == head else 0 for own, name in columns]
            exists[row, at] = 1
            right[row, at] = is_right

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = np.exp(np.clip(values @ weights, -40, 40)) * exists
        total = 1 + odds.sum(1, keepdims=True)
        good = (odds * right).sum(1, keepdims=True) + 1 - right.max(1, keepdims=True)
        slope = np.tensordot(odds / total - odds * right / good, values, 2)
        value = np.log(total / good).sum() + SHRINKAGE * weights @ weights
        return value, slope + 2 * SHRINKAGE * weights

    best = minimize(loss, np.zeros(len(columns)), jac=True, method="L-BFGS-B").x
    found: Weights = {head: {} for head in layout}
    for (head, name), weight in zip(columns, best, strict=True):
        found[head][name] = round(float(weight) + MARGINS.get((head, name), 0), 2)
    return found


def outcome(case: Case, weights: Weights) -> str:
    scored = [
        (sum(weight * signs.get(name, 0) for name, weight in weights[head].items()), is_right)
        for head, signs, is_right in options(case, list(weights))
    ]
    log_odds, is_right = max(scored, default=(0, False))
    said = "declined" if log_odds <= 0 else "right" if is_right else "wrong"
    return f"{'answerable' if case.is_answerable else 'unanswerable'} {said}"


def report(title: str, cases: list[Case], layout: Layout) -> None:
    counts: Counter[str] = Counter()
    for place in {case.place for case in cases}:
        weights = fit([case for case in cases if case.place != place], layout)
        counts.update(outcome(case, weights) for case in cases if case.place == place)
    print(title, dict(sorted(counts.items())))


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    cases = load(*map(Path, sys.argv[1:]))
    english = [case for case in cases if not case.is_korean]
    korean = [case for case in cases if case.is_korean]
    report("English", english, READ)
    report("English, unread", english, UNREAD)
    report("Korean", korean, EAST_ASIAN)
    weights = fit(english, READ) | fit(english, UNREAD) | fit(korean, EAST_ASIAN)
    (HERE.parent / "heads/answers.json").write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
