"""Approximates the matcher of crates/skills, and adds whether a text is the start of a request.

Numbers are read loosely, mishearings are not repaired, and no skill may refuse a reading.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path

SKILLS = Path(__file__).parent / "../../skills"
ENGLISH = tomllib.loads((SKILLS / "languages/en.toml").read_text(encoding="utf-8"))
NUMBERS = {word for table in ("units", "tens", "multipliers") for word in ENGLISH["numbers"][table]}
BUILT_IN = {"number", "clock", "name", "text"}
MOST_WORDS = {"text": 99, "series": 99, "name": 3, "one_word": 1, "aside_word": 1}
# Stands for a position in the text, when a template needs more words than there are.
BEYOND = 10_000


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d]+|\d+|[%+^]", re.sub("['\u2019]", "", text.lower()))


@cache
def known(kind: str) -> set[str]:
    places = (SKILLS / "data/places.tsv").read_text(encoding="utf-8").splitlines()
    names = {
        "known_unit": ENGLISH["units"].values(),
        "known_ingredient": ENGLISH["ingredients"].values(),
        "known_holiday": [[name, *it.get("also", [])] for name, it in ENGLISH["holidays"].items()],
        "known_place": [line.split("\t")[2:3] for line in places],
        "padding_word": [ENGLISH["words"]["padding"]],
    }
    return {"".join(words_of(name)) for group in names[kind] for name in group}


@cache
def options(template: str) -> list[list[str]]:
    """Each alternative's parts. A bracket and what it holds are one part."""
    found: list[list[str]] = [[]]
    depth = 0
    for token in re.findall(r"<.*?>|{.*?}|[][()|*]|[^][()|*<{]+", template):
        if depth or token == "*":
            found[-1][-1] += token
        elif token == "|":
            found.append([])
        elif token.strip():
            found[-1].append(token)
        depth += (token in "([") - (token in ")]")
    return found


def signs(text: str) -> dict[str, float]:
    words = [word for word in words_of(text) if word not in ENGLISH["fillers"]]
    letters, edges = "".join(words), [0, *accumulate(map(len, words))]

    def slot(kind: str, at: int, start: int) -> Iterator[int]:
        for index in range(edges.index(at), len(words))[: MOST_WORDS.get(kind, 3)]:
            word = words[index]
            refused = {
                "number": not word.isdigit() and word not in NUMBERS,
                "clock": not word.isdigit(),
                "name": word in ENGLISH["not_in_names"],
            }
            # Or anything would be the start of a request that opens with a name or free text.
            if refused.get(kind) or (at == start and kind in MOST_WORDS):
                return
            yield edges[index + 1]

    @cache
    def part_ends(part: str, at: int, start: int) -> set[int]:
        kind = part[1:-1].partition(":")[2]
        if at == BEYOND or (part[0] == "{" and not kind):
            return {at}
        if part[-1] == "*":
            further = part_ends(part[:-1], at, start) - {at}
            return {at}.union(*(part_ends(part, end, start) for end in further))
        if part[0] in "([":
            return ends(part[1:-1], at, start) | ({at} if part[0] == "[" else set())
        if part[0] == "<" or (kind in ENGLISH["rules"] and kind not in BUILT_IN):
            return ends(ENGLISH["rules"][kind or part[1:-1]], at, start)
        if at == len(letters):
            return {BEYOND}
        if kind.startswith(("known_", "padding_")):
            return {end for end in edges if end > at and letters[at:end] in known(kind)}
        if part[0] == "{":
            return set(slot(kind, at, start)) if at in edges else set()
        literal = list(accumulate(words_of(part))) or ["\0"]
        if letters.startswith(literal[-1], at):
            return {at + len(literal[-1])}
        return {BEYOND} if letters[at:] in literal else set()

    def ends(template: str, at: int, start: int) -> set[int]:
        found: set[int] = set()
        for parts in options(template):
            reached = {at}
            for part in parts:
                reached = {end for it in reached for end in part_ends(part, it, start)}
            found |= reached
        return found

    reached = {
        end
        for start in ends(ENGLISH["before"], 0, 0) & set(edges[:-1])
        for intent, templates in ENGLISH["phrases"].items()
        if not intent.startswith("answer_")
        for end in ends("|".join(templates), start, start) - {start}
    }
    is_whole = any(len(letters) in ends(ENGLISH["after"], end, 0) for end in reached)
    return {"whole": is_whole, "begun": not is_whole and BEYOND in reached}
