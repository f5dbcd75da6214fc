"""Draws sentences, with a role for each word, from ../commands/grammar.txt."""

import random
import re
from dataclasses import dataclass
from pathlib import Path

ROLE_MARKS = {"d": "Detail", "a": "Aside", "c": "Context", "on": "On", "off": "Off"}
PIECE = re.compile(r"\d+\*|<\w+>|\{\w+ |[()\[\]{}|]|[^()\[\]{}|<\s]+")
CLOSING = {"(": ")", "[": "]", "{": "}"}


@dataclass
class Choice:
    """Each alternative is a row of words, `<rules>` and further choices."""

    alternatives: list[list["str | Choice"]]
    weights: list[int]
    role: str | None = None


def parse(pieces: list[str], closing: str | None = None) -> Choice:
    """Uses up `pieces`, which are in reverse order, as far as `closing`."""
    choice = Choice([[]], [1])
    while pieces:
        piece = pieces.pop()
        if piece == closing:
            return choice
        if piece in CLOSING.values():
            raise ValueError(f"a stray {piece}")
        if piece == "|":
            choice.alternatives.append([])
            choice.weights.append(1)
        elif piece.endswith("*"):
            choice.weights[-1] = int(piece[:-1])
        elif piece[0] in CLOSING:
            inner = parse(pieces, CLOSING[piece[0]])
            if piece == "[":
                inner.alternatives.append([])
                inner.weights.append(sum(inner.weights))
            elif piece != "(":
                inner.role = ROLE_MARKS[piece[1:-1]]
            choice.alternatives[-1].append(inner)
        else:
            choice.alternatives[-1].append(piece)
    if closing:
        raise ValueError(f"a missing {closing}")
    return choice


def load(path: Path) -> dict[str, Choice]:
    text = re.sub(r"(?m)^#.*\n", "", path.read_text(encoding="utf-8"))
    rules = {}
    for name, body in re.findall(r"(?m)^(\w+) = (.*(?:\n +.*)*)", text):
        try:
            rules[name] = parse(PIECE.findall(body)[::-1])
        except ValueError as error:
            raise SystemExit(f"{path}: the rule {name} has {error}") from None
    return rules


def draw(
    rules: dict[str, Choice], choice: Choice, chance: random.Random, role: str = "Filler"
) -> list[tuple[str, str]]:
    """Each word or mark of one sentence, with its role."""
    role = choice.role or role
    drawn = []
    for item in chance.choices(choice.alternatives, choice.weights)[0]:
        if isinstance(item, Choice):
            drawn += draw(rules, item, chance, role)
        elif item.startswith("<"):
            drawn += draw(rules, rules[item[1:-1]], chance, role)
        else:
            drawn.append((item, role))
    return drawn
