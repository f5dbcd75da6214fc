"""Fits the heads in ../heads and prints their figures. See docs/triage.md."""

import argparse
import json
import os
from pathlib import Path

import corpus
import torch
from corpus import Example
from decision import Scored, choose_thresholds, cost, decide
from kinds import KINDS, SAFETY
from network import Network, Recipe, train
from report import figures
from safetensors.torch import save
from vectors import embed

FORMAT = 1
HEADS = Path(__file__).parent.parent / "heads"
RECIPES = {
    # So weak a head would otherwise send everyday remarks to the emergency services.
    "words": Recipe(None, ("en", "ko"), 9500, wordless=0, nudge=0.3, missed_safety=3),
    "english": Recipe("all-minilm-l6-v2", ("en",), 6000, wordless=0.15, nudge=1),
    "multilingual": Recipe(
        "multilingual-minilm-l12-v2", ("en", "ko"), 6000, wordless=0.3, nudge=0.8, affixes=False
    ),
}
# Between them they take every path through the features.
PROBES = [
    "What\u2019s 1,250.5 + 15% of 80?",
    "  DON'T turn the \uff34\uff36 on, it's well-known!",
    "Is paracetamol safe, is it safe?",
    "내일 7시에 TV를 켜 줘.",
    "Wie spät ist es in İzmir_Straße",
    "and then " * 40 + "call an ambulance",
    "?",
]


def importance(example: Example) -> float:
    """CLINC150 and Disfl-QA are large and uniform, and a missed safety request costs most."""
    if example.source in ("clinc150", "disfl-qa"):
        return 1
    return 3 if example.kind in SAFETY else 2


def write(
    path: Path, network: Network, thresholds: dict[str, float], probe_vectors: torch.Tensor
) -> None:
    probe_vectors = probe_vectors.half()
    expected = network.probabilities(PROBES, probe_vectors.float())
    head = {
        "format": FORMAT,
        "labels": KINDS,
        "thresholds": thresholds,
        "vocabulary": network.vocabulary,
        "probes": [
            {
                "text": text,
                "probabilities": [round(p, 6) for p in row],
                "kind": decide(row, thresholds),
            }
            for text, row in zip(PROBES, expected, strict=True)
        ],
    }
    tensors = {name: tensor.half() for name, tensor in network.weights.items()}
    # One key, since several would be written in any order.
    metadata = {"head": json.dumps(head, ensure_ascii=False, separators=(",", ":"))}
    path.write_bytes(save(tensors | {"probes": probe_vectors}, metadata))


def fit(name: str, examples: list[Example], cache: Path, seed: int, show_errors: bool) -> None:
    recipe = RECIPES[name]
    rows = [(e, text) for e in examples if e.language in recipe.languages for text in e.forms()]
    vectors = embed(recipe.embedder, [text for _, text in rows] + PROBES, cache)

    def fitted_on(chosen: list[int]) -> Network:
        texts = [rows[i][1] for i in chosen]
        labels = [KINDS.index(rows[i][0].kind) for i in chosen]
        weights = [importance(rows[i][0]) for i in chosen]
        return train(recipe, texts, vectors[chosen], labels, weights, seed)

    def score(network: Network, chosen: list[int]) -> Scored:
        probabilities = network.probabilities([rows[i][1] for i in chosen], vectors[chosen])
        return list(zip([rows[i][0] for i in chosen], probabilities, strict=True))

    to_fit = [i for i, (example, _) in enumerate(rows) if example.split == "fit"]
    to_test = [i for i, (example, _) in enumerate(rows) if example.split == "test"]
    # Cross-validation: each sentence is scored by a network that was not fitted on it.
    tuning: Scored = []
    for fold in range(corpus.FOLDS):
        others = fitted_on([i for i in to_fit if rows[i][0].fold != fold])
        tuning += score(others, [i for i in to_fit if rows[i][0].fold == fold])
    thresholds = choose_thresholds(tuning, recipe.missed_safety)
    network = fitted_on(to_fit)
    write(HEADS / f"{name}.safetensors", network, thresholds, vectors[len(rows) :])
    print(f"{name}: {len(dict(tuning))} sentences fitted, thresholds {thresholds}")
    # A sentence counts once, in its last form, which is the one that a recogniser gives.
    tested = dict(score(network, to_test))
    for language in recipe.languages:
        decided = [(e, decide(p, thresholds)) for e, p in tested.items() if e.language == language]
        for figure, value in figures(decided).items():
            print(f"  {language}  {figure:28}{value}")
    if show_errors:
        for example, probabilities in dict(tuning).items():
            given = decide(probabilities, thresholds)
            if cost(example.kind, given, recipe.missed_safety) >= 1:
                print(f"  {example.kind} taken for {given}: {example.text}")


def main() -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "riposte" / "triage"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the public data")
    parser.add_argument("--exclude", type=Path, help="test cases whose turns are left out")
    parser.add_argument("--cache", type=Path, default=cache, help="the folder to keep vectors in")
    parser.add_argument("--head", choices=RECIPES, action="append", help="fit only this head")
    parser.add_argument("--errors", action="store_true", help="list the cross-validation's errors")
    parser.add_argument("--seed", type=int, default=0, help="shows how much is down to chance")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    examples = corpus.load(arguments.data, arguments.exclude)
    for name in arguments.head or RECIPES:
        fit(name, examples, arguments.cache, arguments.seed, arguments.errors)


if __name__ == "__main__":
    main()
