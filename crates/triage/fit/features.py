"""The word features of a sentence. src/features.rs must give the same ones."""

import itertools
import re
import unicodedata

MOST_WORDS = 64
AFFIX_MARK = "~"
TOKEN = re.compile(r"[0-9]+|[+*/=%\u00d7\u00f7]|[^\W0-9_]+")


def words(text: str) -> list[str]:
    text = re.sub("['\u2019]", "", unicodedata.normalize("NFKC", text).lower())
    found: list[str] = []
    for token in TOKEN.findall(text):
        if token[0] not in "0123456789":
            found.append(token)
        elif found[-1:] != ["0"]:
            found.append("0")
    return found[:MOST_WORDS]


def features(text: str) -> list[str]:
    tokens = words(text)
    found = set(tokens)
    found.update(f"{a} {b}" for a, b in itertools.pairwise(["^", *tokens, "$"]))
    for word in tokens:
        if any("가" <= letter <= "힣" for letter in word):
            marked = f"<{word}>"
            found.update(f"#{letter}" for letter in word)
            for size in (2, 3):
                found.update(f"#{marked[i : i + size]}" for i in range(len(marked) - size + 1))
        elif len(word) >= 4:
            found.add(word[:4] + AFFIX_MARK)
            if len(word) >= 7:
                found.add(AFFIX_MARK + word[-3:])
    return sorted(found)
