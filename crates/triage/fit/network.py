"""One hidden layer over a sentence's vector and its summed word features, as in src/head.rs."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

import torch
from features import AFFIX_MARK, features
from kinds import KINDS
from torch import Tensor
from torch.nn import functional

BAG = 24
HIDDEN = 128
EPOCHS = 30
BATCH = 128
# Brings a unit vector's elements near to the size of the bag's.
VECTOR_GAIN = 12.0


@dataclass(frozen=True)
class Recipe:
    embedder: str | None
    languages: tuple[str, ...]
    vocabulary_size: int
    # The share of sentences shown without their words, so that the vector learns to do alone.
    wordless: float
    # Parts of English words would also match in languages that the head was not fitted on.
    affixes: bool = True


@dataclass
class Network:
    vocabulary: list[str]
    weights: dict[str, Tensor]

    def look_up(self, texts: list[str]) -> tuple[Tensor, Tensor]:
        """Each text's rows of the table, padded, and their scales. Unknown features dilute."""
        index = {feature: row for row, feature in enumerate(self.vocabulary)}
        found = [features(text) for text in texts]
        known = [[index[feature] for feature in each if feature in index] for each in found]
        width = max(map(len, known))
        rows = torch.tensor([each + [-1] * (width - len(each)) for each in known])
        scales = torch.tensor([len(each) ** -0.5 for each in found])[:, None] * (rows >= 0)
        return rows.clamp(min=0), scales

    def logits(self, vectors: Tensor, rows: Tensor, scales: Tensor, dropout: float = 0) -> Tensor:
        weights = self.weights
        bag = functional.embedding_bag(
            rows, weights["words"], per_sample_weights=scales, mode="sum"
        )
        inputs = functional.dropout(torch.cat([bag, vectors], dim=1), dropout / 2)
        hidden = functional.linear(inputs, weights["hidden.weight"], weights["hidden.bias"])
        hidden = functional.dropout(hidden.relu(), dropout)
        return functional.linear(hidden, weights["output.weight"], weights["output.bias"])

    def probabilities(self, texts: list[str], vectors: Tensor) -> list[list[float]]:
        rows: list[list[float]] = self.logits(vectors, *self.look_up(texts)).softmax(1).tolist()
        return rows


def choose_vocabulary(
    recipe: Recipe, texts: list[str], labels: list[int], weights: list[float]
) -> list[str]:
    """The features that say most about the kind."""
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    totals: Counter[int] = Counter()
    for text, label, weight in zip(texts, labels, weights, strict=True):
        totals[label] += round(weight)
        for feature in features(text):
            if recipe.affixes or AFFIX_MARK not in feature:
                counts[feature][label] += round(weight)

    def information(feature: str) -> float:
        seen = counts[feature]
        share = seen.total() / totals.total()
        gain = sum(n * math.log(n / (totals[label] * share)) for label, n in seen.items())
        # A rare word is likelier to come again than a rare pair.
        return gain / 2 if " " in feature else gain

    return sorted(sorted(counts, key=information, reverse=True)[: recipe.vocabulary_size])


def train(
    recipe: Recipe, texts: list[str], vectors: Tensor, labels: list[int], weights: list[float]
) -> Network:
    torch.manual_seed(0)
    vocabulary = choose_vocabulary(recipe, texts, labels, weights)
    inputs = BAG + vectors.shape[1]
    parameters = {
        "words": torch.randn(len(vocabulary), BAG) * 0.02,
        "hidden.weight": torch.randn(HIDDEN, inputs) / inputs**0.5,
        "hidden.bias": torch.zeros(HIDDEN),
        "output.weight": torch.randn(len(KINDS), HIDDEN) / HIDDEN**0.5,
        "output.bias": torch.zeros(len(KINDS)),
    }
    network = Network(vocabulary, parameters)
    rows, scales = network.look_up(texts)
    targets = torch.tensor(labels)
    importance = torch.tensor(weights) / (sum(weights) / len(weights))
    optimiser = torch.optim.AdamW(
        [tensor.requires_grad_() for tensor in parameters.values()], weight_decay=0.1, fused=True
    )
    steps = EPOCHS * math.ceil(len(texts) / BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(texts)).split(BATCH):
            noisy = vectors[batch] * VECTOR_GAIN + 0.4 * torch.randn_like(vectors[batch])
            logits = network.logits(noisy, *drop_words(recipe, rows[batch], scales[batch]), 0.3)
            losses = functional.cross_entropy(logits, targets[batch], reduction="none")
            optimiser.zero_grad()
            (losses * importance[batch]).mean().backward()
            optimiser.step()
            schedule.step()
    fitted = {name: tensor.detach() for name, tensor in parameters.items()}
    fitted["hidden.weight"][:, BAG:] *= VECTOR_GAIN
    # Rounded as they will be stored, so that the figures are those of the file.
    return Network(vocabulary, {name: tensor.half().float() for name, tensor in fitted.items()})


def drop_words(recipe: Recipe, rows: Tensor, scales: Tensor) -> tuple[Tensor, Tensor]:
    """Hides some features, as a new sentence's would be unknown.

    A wordless sentence gets a few of its neighbour's instead, as German has "die" and "was".
    """
    wordless = torch.rand(len(rows), 1) < recipe.wordless
    rows = torch.where(wordless, rows.roll(1, 0), rows)
    scales = torch.where(wordless, scales.roll(1, 0), scales)
    return rows, scales * (torch.rand_like(scales) < torch.where(wordless, 0.1, 0.65))
