"""Adds each of some signs that the head lacks, and prints what it gains. See docs/turns.md."""

import argparse
import math
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import TypeAlias

import measures
import numpy as np
import policy
import sources
import trial_models
import trial_skills
from measures import Measures
from numpy.typing import NDArray
from pauses import Pause, find
from refit import BASE, C_ENGLISH, FOLDS, WHOLE_TURNS, fold_of, weight_of, with_words
from regression import Regression, fit_signs, fit_words
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

Array: TypeAlias = NDArray[np.float64]
Odds: TypeAlias = dict[Pause, float]

# refit.py hears each recording in three ways, and this in one, so each counts three times here.
HEARINGS = 3
C_ENCODING = 0.001
LONGEST_RUN = 8
# The shifts of the log-odds by which a head is brought to another's mean wait.
SHIFTS = np.linspace(-4, 4, 161)
RESAMPLES = 1000
# What Smart Turn's work adds to a reply that shares two cores with it, in seconds.
SMART_TURN = 0.031
# The shortest and the longest wait, at which the signs are compared.
WAITS = (0.26, 1.8)
SETS = ["orders", "stretched", "codes", "read", "hesitations"]


@dataclass
class Trial:
    signs: Callable[[Pause], dict[str, float]] = lambda _: {}
    # A regression on these, fitted inside each fold, is one more sign.
    encoding: dict[Pause, list[float]] = field(default_factory=dict)
    # Its log-odds take this share of each label.
    teacher: Odds = field(default_factory=dict)
    taught: float = 0
    # How much later the reply is ready, in seconds.
    delay: float = 0


class Corpus:
    def __init__(self, folder: Path, examples: Path, store: Path) -> None:
        # The questions are synthetic, and the trials are of the English head.
        kept = [it for it in sources.recordings(folder) if it.kind != "questions"]
        near = [it for it in kept if it.language == "en"]
        self.mixed = set(sources.test_files(folder))
        far = [replace(it, is_distant=True) for it in near if it.path.name in self.mixed]
        self.pauses = find(near + far, BASE, examples, store)
        measured = measures.of_pauses(self.pauses, examples)
        self.measured = dict(zip(self.pauses, measured, strict=True))
        self.folder, self.examples, self.store = folder, examples, store

    def fitted_on(self, folds: set[int], without: str) -> list[Pause]:
        pauses = [it for it in self.pauses if not it.recording.is_test and fold_of(it) not in folds]
        pauses = [it for it in pauses if it.recording.kind != without]
        return [it for it in pauses if it.is_inner or it.resumed is None]

    def words(self, without: str) -> list[Regression]:
        file = self.store / f"words-without-{without}.pickle"
        if not file.exists():
            texts, weights = zip(*sources.sentences(self.folder), strict=True)
            turns = list(zip(measures.of_texts(list(texts), self.examples), weights, strict=True))
            fitted = []
            for fold in range(FOLDS + 1):
                ends = [it for it in self.fitted_on({fold}, without) if not it.is_inner]
                ends = [it for it in ends if it.recording.kind in WHOLE_TURNS]
                fitted.append(fit_words(turns + [(self.measured[it], HEARINGS) for it in ends]))
            file.write_bytes(pickle.dumps(fitted))
        return list(pickle.loads(file.read_bytes()))

    def judge(self, trial: Trial, without: str = "none") -> Odds:
        """Each pause's log-odds, by a head that saw neither its fold nor the kind `without`."""
        words = self.words(without)

        @cache
        def heard(folds: frozenset[int]) -> Odds:
            seen = self.fitted_on(set(folds), without)
            model = make_pipeline(StandardScaler(), LogisticRegression(C=C_ENCODING)).fit(
                [trial.encoding[it] for it in seen],
                [it.is_inner for it in seen],
                logisticregression__sample_weight=[HEARINGS * weight_of(it) for it in seen],
            )
            log_odds = model.decision_function([trial.encoding[it] for it in self.pauses])
            return dict(zip(self.pauses, log_odds, strict=True))

        def signs(pause: Pause, own: int, fold: int) -> dict[str, float]:
            found = with_words(self.measured[pause], words[own]) | trial.signs(pause)
            if trial.encoding:
                found["encoding"] = heard(frozenset({own, fold} - {FOLDS}))[pause]
            return found

        odds = {}
        for fold in range(FOLDS + 1) if without == "none" else [FOLDS]:
            rows = []
            for it in self.fitted_on({fold}, without):
                soft = 1 / (1 + math.exp(-trial.teacher.get(it, 0)))
                label = trial.taught * soft + (1 - trial.taught) * it.is_inner
                row, weight = signs(it, fold_of(it), fold), HEARINGS * weight_of(it)
                rows += [(row, True, weight * label), (row, False, weight * (1 - label))]
            # The oracle's sign for a kind that is left out never varies.
            names = [name for name in rows[0][0] if any(row[name] for row, _, _ in rows)]
            rows = [({name: row[name] for name in names}, y, weight) for row, y, weight in rows]
            head = fit_signs(rows, C_ENGLISH)
            for it in self.pauses:
                is_new = it.recording.is_test or without != "none"
                if fold == (FOLDS if is_new else fold_of(it)):
                    odds[it] = head.log_odds(signs(it, fold, fold).items())
        return odds


def outcomes(turn: list[Pause], odds: Odds, late: float) -> Array:
    """The gap, and whether the turn was cut off, at each shift: `policy.replay` for them all."""
    gap, cut_off = np.zeros(len(SHIFTS)), np.zeros(len(SHIFTS), bool)
    for pause in reversed(turn):
        lengths = [policy.BRIEF_TURN, policy.LONG_TURN]
        length = np.interp(pause.since - policy.SPEECH_START, lengths, [0, policy.LONG_TURN_SHIFT])
        bounds = [policy.FINISHED, policy.UNFINISHED]
        waits = np.interp(odds[pause] + length + SHIFTS, bounds, WAITS)
        delay = np.maximum(waits - pause.fade, policy.READY + late)
        answered = delay < pause.length + policy.NOTICE
        if pause.is_inner:
            cut_off |= answered
        else:
            gap = np.where(answered, pause.since + delay - pause.speech_end, gap)
    return np.array([gap, cut_off])


def area(pauses: list[Pause], odds: Odds) -> str:
    long = [it for it in pauses if it.is_inner and it.length > policy.SHORTEST_PAUSE]
    ends = [it for it in pauses if it.resumed is None]
    inner = [True] * len(long) + [False] * len(ends)
    return f"{roc_auc_score(inner, [odds[it] for it in long + ends]):.2f}"


def cut_offs(pauses: list[Pause], odds: Odds, present: Odds, late: float) -> str:
    """At the present head's mean wait, with a 95% interval for the change, by resampling groups."""
    turns = policy.turns_of(pauses)
    groups, group = np.unique([it[0].recording.group for it in turns], return_inverse=True)
    draws = np.random.default_rng(0).multinomial(
        len(groups), np.full(len(groups), 1 / len(groups)), RESAMPLES
    )
    counts = np.vstack([np.ones(len(groups)), draws])[:, group]
    old = np.tensordot(counts, [outcomes(turn, present, 0) for turn in turns], 1)
    new = np.tensordot(counts, [outcomes(turn, odds, late) for turn in turns], 1)
    waits, before = old[:, :, len(SHIFTS) // 2].T
    after = np.array([np.interp(wait, *curve) for wait, curve in zip(waits, new, strict=True)])
    low, high = np.percentile((after - before)[1:], [2.5, 97.5])
    return f"{after[0]:.0f} ({low:+.0f} to {high:+.0f})"


def mean_waits(pauses: list[Pause], odds: Odds, late: float) -> Array:
    return np.array(np.mean([outcomes(it, odds, late)[0] for it in policy.turns_of(pauses)], 0))


def run_of(measured: Measures) -> dict[str, float]:
    """How many digits and spelled letters the transcript ends with."""
    lengths = [
        len(word) if any(map(str.isdigit, word)) else len(word) == 1 or word in trial_skills.NUMBERS
        for word in reversed(measured.words)
    ]
    run = min(sum(takewhile(bool, lengths)), LONGEST_RUN)
    return {"in_run": run > 1, "run": math.log1p(run)}


def expected(pause: Pause) -> dict[str, float]:
    """An oracle's knowledge of the kind of answer that was asked for."""
    kind = pause.recording.kind
    is_brief = kind in ("codes", "words") and (pause.recording.speech_end or 0) < 1.3
    return {"brief": is_brief, "code": kind == "codes" and not is_brief, "order": kind in SETS[:2]}


def trials(corpus: Corpus, smart_turn: Path) -> dict[str, Trial]:
    def measure(name: str, load: Callable[[], trial_models.Sign]) -> dict[Pause, list[float]]:
        return trial_models.cached(corpus.store / f"{name}.pickle", load, corpus.pauses)

    donor = np.fromfile(corpus.pauses[0].audio, np.float32)
    model = measure("language-model", trial_models.language_model)
    smart = measure("smart-turn", lambda: trial_models.smart_turn(smart_turn))
    encoding = measure("encoding", lambda: trial_models.encoding(donor))
    teacher = {pause: odds for pause, [odds] in smart.items()}
    slots = cache(trial_skills.signs)
    return {
        "the present head": Trial(),
        "model, mark removed": Trial(lambda it: {"message": model[it][0], "any": model[it][1]}),
        "model, mark kept": Trial(lambda it: {"message": model[it][2]}),
        "encoding": Trial(encoding=encoding),
        "Smart Turn": Trial(lambda it: {"smart": teacher[it]}),
        "Smart Turn, and its delay": Trial(lambda it: {"smart": teacher[it]}, delay=SMART_TURN),
        "Smart Turn, half the label": Trial(teacher=teacher, taught=0.5),
        "Smart Turn, the whole label": Trial(teacher=teacher, taught=1),
        "slots": Trial(lambda it: slots(it.text)),
        "kind of answer": Trial(expected),
        "runs": Trial(lambda it: run_of(corpus.measured[it])),
        "encoding and Smart Turn": Trial(lambda it: {"smart": teacher[it]}, encoding),
    }


def print_table(corpus: Corpus, tried: dict[str, Trial]) -> None:
    near = [it for it in corpus.pauses if not it.recording.is_distant]

    def of(*kinds: str) -> list[Pause]:
        return [it for it in near if it.recording.kind in kinds]

    pooled = {
        "mixed": [it for it in near if it.recording.path.name in corpus.mixed],
        "mixed from afar": [it for it in corpus.pauses if it.recording.is_distant],
        "all": of(*SETS, "commands"),
    }
    unseen = {"orders": of("orders", "stretched"), "codes": of("codes")}
    present = {kind: corpus.judge(Trial(), kind) for kind in ["none", *unseen]}
    wait = mean_waits(pooled["all"], present["none"], 0)[len(SHIFTS) // 2]
    titles = [f"area, {kind}" for kind in SETS] + [f"cut off, {name}" for name in pooled]
    titles += ["commands, ms"]
    titles += [f"{what}, unseen {kind}" for kind in unseen for what in ("area", "cut off")]
    print("| sign |", " | ".join(titles), "|")
    for name, trial in tried.items():
        odds, late = corpus.judge(trial), trial.delay
        cells = [area(of(kind), odds) for kind in SETS]
        cells += [cut_offs(it, odds, present["none"], late) for it in pooled.values()]
        waits = [mean_waits(it, odds, late) for it in (pooled["all"], of("commands"))]
        cells.append(f"{1000 * np.interp(wait, *waits):.0f}")
        for kind, pauses in unseen.items():
            odds = corpus.judge(trial, kind)
            cells += [area(pauses, odds), cut_offs(pauses, odds, present[kind], late)]
        print(f"| {name} |", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("examples", type=Path, help="the folder of this crate's built examples")
    parser.add_argument("cache", type=Path, help="as for refit.py")
    parser.add_argument("smart_turn", type=Path, help="smart-turn-v3.2-cpu.onnx")
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    corpus = Corpus(args.corpus, args.examples, args.cache)
    print_table(corpus, trials(corpus, args.smart_turn))


if __name__ == "__main__":
    main()
