"""Reads commands and settings out of the manual, so that the test cannot drift from it."""

import re
import textwrap
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page: str, language: str) -> list[str]:
    found = re.findall(rf"```{language}\n(.*?) *```", (DOCS / page).read_text(), re.DOTALL)
    return [textwrap.dedent(block) for block in found]


def spans(page: str, pattern: str) -> list[str]:
    """The pieces of code in the page's sentences that match `pattern`. There must be one."""
    found: list[str] = re.findall(rf"`({pattern})`", (DOCS / page).read_text())
    if not found:
        raise LookupError(f"docs/{page} no longer has `{pattern}`")
    return found


def adapt(text: str, pattern: str, replacement: str) -> str:
    """Makes a change that a reader would make. `pattern` must match once."""
    adapted, count = re.subn(pattern, replacement, text)
    if count != 1:
        raise LookupError(f"/{pattern}/ matches {count} times in:\n{text}")
    return adapted
