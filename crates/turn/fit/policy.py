"""Replays the policy of crates/conversation/src/endpointing.rs, less its memory of the speaker."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from pauses import Pause
from sklearn.metrics import roc_auc_score
from sources import Recording

PACES = {"fast": (0.15, 1.0), "balanced": (0.31, 1.8), "patient": (0.6, 2.6)}
FINISHED, UNFINISHED = -1.7, 1.7
BRIEF_TURN, LONG_TURN, LONG_TURN_SHIFT = 4.5, 6.5, 1.5
# In seconds: when a recording's speech starts, and how soon a reply is ready on `reference`.
SPEECH_START = 0.5
READY = 0.22
# New speech is noticed this long after it began.
NOTICE = 0.02
# Nothing is decided in a shorter pause.
SHORTEST_PAUSE = 0.2

Turns = list[list[Pause]]


@dataclass(frozen=True)
class Score:
    median: float
    mean: float
    cut_offs: int


def silence(pause: Pause, log_odds: float, pace: str) -> float:
    length = np.interp(pause.since - SPEECH_START, [BRIEF_TURN, LONG_TURN], [0, LONG_TURN_SHIFT])
    return float(np.interp(log_odds + length, [FINISHED, UNFINISHED], PACES[pace]))


def replay(turns: Turns, wait: Callable[[Pause], float]) -> Score:
    gaps, cut_offs = [], 0
    for turn in turns:
        delays = [(pause, max(wait(pause) - pause.fade, READY)) for pause in turn]
        answered = [(pause, delay) for pause, delay in delays if delay < pause.length + NOTICE]
        cut_offs += any(pause.is_inner for pause, _ in answered)
        ends = [it.since + delay - it.speech_end for it, delay in answered if not it.is_inner]
        gaps += ends[:1]
    return Score(float(np.median(gaps)), float(np.mean(gaps)), cut_offs)


def matched_timer(turns: Turns, mean: float) -> Score:
    def timer(ms: int) -> Score:
        return replay(turns, lambda _: ms / 1000)

    return next(score for score in map(timer, range(0, 10_000, 10)) if score.mean >= mean)


def turns_of(pauses: Iterable[Pause]) -> Turns:
    turns: dict[Recording, list[Pause]] = defaultdict(list)
    for pause in pauses:
        turns[pause.recording].append(pause)
    return list(turns.values())


def row(name: str, pauses: list[Pause], log_odds: dict[Pause, float], pace: str) -> str:
    turns = turns_of(pauses)
    score = replay(turns, lambda pause: silence(pause, log_odds[pause], pace))
    judged = [
        it for it in pauses if it.resumed is None or (it.is_inner and it.length > SHORTEST_PAUSE)
    ]
    inner = [pause.is_inner for pause in judged]
    area = f"{roc_auc_score(inner, [log_odds[it] for it in judged]):.2f}" if sum(inner) > 5 else ""
    return (
        f"| {name} | {len(turns)} | {area} | {1000 * score.median:.0f} | {1000 * score.mean:.0f} "
        f"| {score.cut_offs} | {matched_timer(turns, score.mean).cut_offs} |"
    )
