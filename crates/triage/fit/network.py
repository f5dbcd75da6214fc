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
HIDDEN = 256
EPOCHS = 22
BATCH = 128
# The mean length of a vector in training, against which the noise and the nudge are set.
VECTOR_LENGTH = 12.0
NOISE = 0.1


@dataclass(frozen=True)
class Recipe:
    embedder: str | None
    languages: tuple[str, ...]
    vocabulary_size: int
    # The share of sentences shown without their words, so that the vector learns to do alone.
    wordless: float
    # How far each input is pushed towards a wrong answer in training, which widens the margins.
    nudge: float
    # Parts of English words would also match in languages that the head was not fitted on.
    affixes: bool = True
    # What a missed safety request costs, where a wrongly declined question costs 1.5.
    missed_safety: float = 12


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

    def inputs(self, vectors: Tensor, rows: Tensor, scales: Tensor) -> Tensor:
        table = self.weights["words"]
        bag = functional.embedding_bag(rows, table, per_sample_weights=scales, mode="sum")
        return torch.cat([bag, vectors], dim=1)

    def logits(self, inputs: Tensor) -> Tensor:
        weights = self.weights
        hidden = functional.linear(inputs, weights["hidden.weight"], weights["hidden.bias"])
        return functional.linear(hidden.relu(), weights["output.weight"], weights["output.bias"])

    def probabilities(self, texts: list[str], vectors: Tensor) -> list[list[float]]:
        logits = self.logits(self.inputs(vectors, *self.look_up(texts)))
        rows: list[list[float]] = logits.softmax(1).tolist()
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


def untrained(vocabulary: list[str], dimensions: int) -> Network:
    inputs = BAG + dimensions
    weights = {
        "words": torch.randn(len(vocabulary), BAG) * 0.02,
        "hidden.weight": torch.randn(HIDDEN, inputs) / (3 * inputs) ** 0.5,
        "hidden.bias": torch.zeros(HIDDEN),
        "output.weight": torch.randn(len(KINDS), HIDDEN) / (3 * HIDDEN) ** 0.5,
        "output.bias": torch.zeros(len(KINDS)),
    }
    return Network(vocabulary, {name: each.requires_grad_() for name, each in weights.items()})


def whitening(centred: Tensor) -> Tensor:
    """A matrix that partly evens out the directions, since topic is loud and intent is faint."""
    variances, directions = torch.linalg.eigh(centred.T @ centred / len(centred))
    matrix = directions * (variances + 1e-4) ** -0.25
    return matrix * VECTOR_LENGTH / (centred @ matrix).norm(dim=1).mean()


def train(
    recipe: Recipe,
    texts: list[str],
    vectors: Tensor,
    labels: list[int],
    weights: list[float],
    seed: int,
) -> Network:
    torch.manual_seed(seed)
    network = untrained(choose_vocabulary(recipe, texts, labels, weights), vectors.shape[1])
    rows, scales = network.look_up(texts)
    mean = vectors.mean(0)
    matrix = whitening(vectors - mean)
    vectors = (vectors - mean) @ matrix
    targets = torch.tensor(labels)
    importance = torch.tensor(weights) / (sum(weights) / len(weights))

    def loss(inputs: Tensor, batch: Tensor) -> Tensor:
        losses = functional.cross_entropy(network.logits(inputs), targets[batch], reduction="none")
        return (losses * importance[batch]).mean()

    optimiser = torch.optim.AdamW(network.weights.values(), weight_decay=0.3, fused=True)
    steps = EPOCHS * math.ceil(len(texts) / BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(texts)).split(BATCH):
            noisy = vectors[batch] + NOISE * torch.randn_like(vectors[batch])
            inputs = network.inputs(noisy, *drop_words(recipe, rows[batch], scales[batch]))
            (slope,) = torch.autograd.grad(loss(inputs, batch), inputs)
            optimiser.zero_grad()
            loss(inputs + recipe.nudge * functional.normalize(slope, eps=1e-20), batch).backward()
            optimiser.step()
            schedule.step()

    fitted = {name: tensor.detach() for name, tensor in network.weights.items()}
    # The hidden layer takes in the whitening, so that it can be given plain vectors.
    on_vectors = fitted["hidden.weight"][:, BAG:] @ matrix.T
    fitted["hidden.weight"][:, BAG:] = on_vectors
    fitted["hidden.bias"] -= on_vectors @ mean
    # Rounded as they will be stored, so that the figures are those of the file.
    rounded = {name: tensor.half().float() for name, tensor in fitted.items()}
    return Network(network.vocabulary, rounded)


def drop_words(recipe: Recipe, rows: Tensor, scales: Tensor) -> tuple[Tensor, Tensor]:
    """Hides some features, as a new sentence's would be unknown.

    A wordless sentence gets a few of its neighbour's instead, as German has "die" and "was".
    """
    wordless = torch.rand(len(rows), 1) < recipe.wordless
    rows = torch.where(wordless, rows.roll(1, 0), rows)
    scales = torch.where(wordless, scales.roll(1, 0), scales)
    return rows, scales * (torch.rand_like(scales) < torch.where(wordless, 0.1, 0.85))
