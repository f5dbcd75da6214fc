"""Sentence vectors as Riposte's embedders give them, kept on disk between fits."""

import tomllib
from pathlib import Path

import torch
from torch import Tensor

CATALOGUE = Path(__file__).parents[3] / "models" / "catalogue.toml"
MOST_TOKENS = 64


def embed(model_id: str | None, texts: list[str], cache: Path) -> Tensor:
    """One row for each text. With no model, the rows are empty."""
    if model_id is None:
        return torch.zeros(len(texts), 0)
    models = tomllib.loads(CATALOGUE.read_text(encoding="utf-8"))["model"]
    hub = next(model for model in models if model["id"] == model_id)["source"]["hub"]
    path = cache / f"{model_id}-{hub['revision']}.pt"
    known_texts, known = torch.load(path) if path.exists() else ([], torch.zeros(0))
    missing = sorted(set(texts) - set(known_texts))
    if missing:
        known_texts += missing
        known = torch.cat([known, encode(hub["repository"], hub["revision"], missing)])
        cache.mkdir(parents=True, exist_ok=True)
        torch.save((known_texts, known), path)
    rows = {text: row for row, text in enumerate(known_texts)}
    return known[[rows[text] for text in texts]]


def encode(repository: str, revision: str, texts: list[str]) -> Tensor:
    # The import is slow, and a fit from the cache does without it.
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(repository, revision=revision, device="cpu")
    model.max_seq_length = MOST_TOKENS
    return torch.from_numpy(model.encode(texts, batch_size=64, normalize_embeddings=True))
