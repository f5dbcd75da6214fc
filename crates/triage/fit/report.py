"""A head's figures on a split."""

from corpus import Example
from kinds import ITSELF, SAFETY, SKILLS, TALK, WORLD


def figures(decided: list[tuple[Example, str]]) -> dict[str, str]:
    world = [(e.source, given in WORLD) for e, given in decided if e.kind in WORLD]
    chat = [(e.source, given not in TALK) for e, given in decided if e.kind == "Chat"]
    exact = SKILLS + ITSELF
    outcomes = {
        "safety caught": [given in SAFETY for e, given in decided if e.kind in SAFETY],
        "others taken for safety": [
            given in SAFETY for e, given in decided if e.kind not in SAFETY
        ],
        "Live or Action caught": [caught for _, caught in world],
        "  in SLURP": [caught for source, caught in world if source == "slurp"],
        "Chat taken from the model": [taken for _, taken in chat],
        "  in model-written": [taken for source, taken in chat if source == "model-written"],
        "skills' precision": [given == e.kind for e, given in decided if given in exact],
        "skills' recall": [given == e.kind for e, given in decided if e.kind in exact],
        "exact kind": [given == e.kind for e, given in decided],
    }
    return {
        name: f"{100 * sum(hits) / len(hits):.1f}% of {len(hits)}"
        for name, hits in outcomes.items()
        if hits
    }
