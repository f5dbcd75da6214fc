"""Fits the head that tells whether a sentence is for the home. See docs/triage.md."""

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from corpus import digest, key, model_written, read_table
from features import features, words
from hassil import Intents, parse_sentence
from hassil import expression as syntax
from home_assistant_intents import get_intents
from safetensors.numpy import save_file
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

CRATE = Path(__file__).parent.parent
FORMAT = 3
KINDS = ["Other", "Command", "Question", "Weather", "Mention"]
ROOM, DEVICE = "roomname", "devicename"
# The share of names that the home is taken to have listed. The rest stand for aliases.
KNOWN = 0.7
PER_TEMPLATE, PER_GRAMMAR_LINE = 16, 260
NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety "
    "hundred point"
)
# What every room may have, so that the word before one may say which room's it is.
FITTINGS = (
    "light lights lamp lamps fan fans blind blinds curtain curtains shade shades window windows"
)
# Riposte has skills for these.
OWN_INTENTS = re.compile("Timer|CurrentDate|CurrentTime|List|Nevermind|Respond")
# Public intents that are for the home, and those that mix it with other things.
COMMANDS = re.compile("iot_(hue|wemo|cleaning)|play_(music|radio)|next_song")
MIXED = re.compile("smart_home|iot_|hue_|weather|volume|music|play_(audiobook|podcasts)|what_song")
FREE_TEXT = {
    "message": ["dinner is ready", "it's time to go", "come downstairs"],
    "search_query": ["jazz", "the beatles", "my workout playlist", "some classical music"],
    "zone": ["home", "work", "school"],
}


@dataclass(frozen=True)
class Example:
    text: str
    kind: str
    source: str
    # Sentences from one template are all on one side of the split.
    group: str


class Sampler:
    """Draws sentences from Home Assistant's kind of template."""

    def __init__(self, language: str, intents: dict[str, Any], chance: random.Random) -> None:
        rows = read_table(CRATE / "home/names.tsv")
        rows = [row for row in rows if row["language"] == language]
        self.names = {row["domain"]: row["names"].split("|") for row in rows}
        self.devices = [domain for domain in self.names if domain not in ("area", "floor")]
        self.parsed = Intents.from_dict(intents)
        self.rules = dict(self.parsed.expansion_rules)
        self.chance = chance
        self.known = KNOWN

    def name(self, domain: str) -> str:
        if self.chance.random() < self.known:
            return f" {ROOM if domain in ('area', 'floor') else DEVICE} "
        return self.chance.choice(self.names.get(domain, self.names["switch"]))

    def slot(self, name: str, domains: list[str]) -> str:
        if name == "name" or name in self.names:
            return self.name(self.chance.choice(domains) if name == "name" else name)
        if values := getattr(self.parsed.slot_lists.get(name), "values", None):
            return self.draw(self.chance.choice(values).text_in, domains)
        if name in FREE_TEXT:
            return self.chance.choice(FREE_TEXT[name])
        return self.chance.choice(["20", "50", "twenty", "seventy two", "eighteen", "fifty"])

    def draw(self, node: syntax.Expression, domains: list[str]) -> str:
        if isinstance(node, syntax.TextChunk):
            return str(node.text)
        if isinstance(node, syntax.RuleReference):
            return self.draw(self.rules[node.rule_name].expression, domains)
        if isinstance(node, syntax.ListReference):
            return self.slot(node.list_name, domains)
        items = list(node.items)
        if isinstance(node, syntax.Alternative):
            # People seldom drop an article that a template lets them drop.
            full = [item for item in items if getattr(item, "rule_name", "") == "the"]
            items = [self.chance.choice(items + full * 4)]
        elif isinstance(node, syntax.Permutation):
            self.chance.shuffle(items)
            return " ".join(self.draw(item, domains) for item in items)
        return "".join(self.draw(item, domains) for item in items)

    def mask(self, text: str) -> str:
        """Takes the rooms and devices that a sentence happens to name to be the home's."""
        for domain, names in self.names.items():
            pattern = rf"\b({'|'.join(names)})\b"
            if re.search(pattern, text, re.I) and self.chance.random() < KNOWN:
                word = ROOM if domain in ("area", "floor") else DEVICE
                text = re.sub(pattern, word, text, flags=re.I)
        return text


def from_templates(sampler: Sampler) -> Iterator[Example]:
    for name, intent in sampler.parsed.intents.items():
        kind = "Question" if "Get" in name else "Command"
        kind = "Other" if OWN_INTENTS.search(name) else kind
        for block in intent.data if name != "HassGetWeather" else []:
            domains = block.requires_context.get("domain") or sampler.devices
            domains = [domains] if isinstance(domains, str) else list(domains)
            sampler.rules |= block.expansion_rules
            for sentence in block.sentences:
                for _ in range(2 if kind == "Other" else PER_TEMPLATE):
                    text = sampler.draw(sentence.expression, domains)
                    yield Example(text, kind, "Home Assistant", sentence.text or "")


def from_grammar(sampler: Sampler, language: str) -> Iterator[Example]:
    for line in (CRATE / "home/grammar.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            first, second, template = line.split(" ", 2)
            if first == "rule":
                sampler.rules[second] = parse_sentence(template.removeprefix("= "))
            elif second == language:
                expression = parse_sentence(template).expression
                for _ in range(PER_GRAMMAR_LINE):
                    text = sampler.draw(expression, sampler.devices)
                    yield Example(text, first, "model-written", key(text))


def from_people(data: Path, sampler: Sampler) -> Iterator[Example]:
    for source in ("slurp", "clinc150"):
        for row in read_table(data / f"{source}.tsv"):
            is_command = COMMANDS.match(row["intent"])
            if is_command or not MIXED.search(row["intent"]):
                kind = "Command" if is_command else "Other"
                yield Example(sampler.mask(row["sentence"]), kind, source, key(row["sentence"]))
    for row in read_table(data / "disfl-qa.tsv")[::2]:
        yield Example(sampler.mask(row["original"]), "Other", "disfl-qa", key(row["original"]))


def examples(data: Path) -> list[Example]:
    chance = random.Random(0)
    samplers = {code: Sampler(code, get_intents(code) or {}, chance) for code in ("en", "ko")}
    found = list(from_people(data, samplers["en"]))
    for own in model_written():
        if own.kind not in ("Action", "Live", "FollowUp"):
            text = samplers[own.language].mask(own.text)
            found.append(Example(text, "Other", "model-written", key(own.text)))
    for language, sampler in samplers.items():
        found += [*from_templates(sampler), *from_grammar(sampler, language)]
    return list({" ".join(words(example.text)): example for example in found}.values())


def placeless() -> dict[str, list[str]]:
    """The words of English requests that name no place, and those that may precede a fitting."""
    sampler = Sampler("en", get_intents("en") or {}, random.Random(0))
    sampler.known = 1
    drawn = [*from_templates(sampler), *from_grammar(sampler, "en")]
    requests = [words(it.text) for it in drawn if it.kind in ("Command", "Question")]
    # "Garage" is also a kind of door.
    places = {*sampler.names["area"], *sampler.names["floor"]}
    known = {word for it in requests for word in it} - places | set(NUMBERS.split())
    # The article may be dropped.
    nexts = ["the", *FITTINGS.split()]
    before = {word for it in requests for word, after in pairwise(it) if after in nexts}
    return {
        "placeless_words": sorted(known),
        "fittings": FITTINGS.split(),
        "before_fittings": sorted(before),
    }


def fit(examples: list[Example]) -> tuple[Any, Any]:
    reader = CountVectorizer(analyzer=features, min_df=4, binary=True, dtype=np.float32)
    table = reader.fit_transform([example.text for example in examples])
    labels = [KINDS.index(example.kind) for example in examples]
    return reader, LogisticRegression(alpha=1 / 1.5, max_iter=300).fit(table, labels)


def report(examples: list[Example]) -> None:
    """Scores a fifth of the groups, by a head that is fitted on the others."""
    held = [example for example in examples if digest(example.group) % 5 == 0]
    reader, model = fit([example for example in examples if digest(example.group) % 5])
    rows = model.predict_proba(reader.transform([example.text for example in held]))
    total, sent = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for example, row in zip(held, rows, strict=True):
        total[example.kind, example.source] += 1
        is_sent = KINDS[row.argmax()] not in ("Other", "Mention") and row.max() >= 0.5
        sent[example.kind, example.source] += int(is_sent)
    for group, count in sorted(total.items()):
        print(*group, f"{sent[group]} of {count} sent", sep="\t")


def save(examples: list[Example]) -> None:
    reader, model = fit(examples)
    weights = np.ascontiguousarray(model.coef_.T, np.float16)
    bias = model.intercept_.astype(np.float16)
    model.coef_, model.intercept_ = weights.T.astype(np.float32), bias.astype(np.float32)
    probes = [it.text for it in examples[:: len(examples) // 20] if it.kind != "Weather"]
    rows = model.predict_proba(reader.transform(probes))
    weather = {word for it in examples if it.kind == "Weather" for word in words(it.text)}
    head = {
        "format": FORMAT,
        "labels": KINDS,
        "vocabulary": list(reader.get_feature_names_out()),
        "weather_words": sorted(weather),
        **placeless(),
        "probes": [
            (text, KINDS[row.argmax()], float(row.max()))
            for text, row in zip(probes, rows, strict=True)
        ],
    }
    metadata = {"head": json.dumps(head, ensure_ascii=False, separators=(",", ":"))}
    save_file({"weights": weights, "bias": bias}, CRATE / "heads/home.safetensors", metadata)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    found = examples(parser.parse_args().data)
    report(found)
    save(found)


if __name__ == "__main__":
    main()
