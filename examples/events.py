#!/usr/bin/env python3
"""Follows a running daemon's events, and prints each exchange with its reply gap.

    python3 examples/events.py [COUNT]

With a count, it ends after that many replies.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any


def events() -> Iterator[dict[str, Any]]:
    with subprocess.Popen(["riposte", "ctl", "events"], stdout=subprocess.PIPE) as ctl:
        try:
            yield from map(json.loads, ctl.stdout or ())
        finally:
            ctl.terminate()


def exchanges() -> Iterator[str]:
    # A slow answer can come after a later one, so they are told apart by their turn.
    asked: dict[int, str] = {}
    gaps: dict[int, float] = {}
    for event in events():
        kind, turn = event["type"], event.get("turn", 0)
        if kind in ("transcript", "typed"):
            asked[turn] = event["text"]
        elif kind == "reply_started":
            gaps[turn] = event["latency"]["gap_ms"]
        elif kind == "reply_finished" and turn in asked:
            # `!r` keeps any control characters in the words from the terminal.
            yield f"{asked.pop(turn)!r} -> {event['text']!r} ({gaps.pop(turn, 0):.0f} ms)"


if __name__ == "__main__":
    for line in islice(exchanges(), int(sys.argv[1]) if sys.argv[1:] else None):
        print(line, flush=True)
