"""Runs the checks for scripts/test-machine, in their order, and stops at the first that fails.

Usage: python3 main.py GUEST_FOLDER WORK_FOLDER QEMU...
"""

import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from checks import Checks
from pc import Failure, Pc
from service import Service


def report(pc: Pc, service: Service) -> None:
    print(pc.console.read_text(errors="replace")[-2000:], file=sys.stderr)
    with suppress(Failure, OSError):
        print(*service.journal().splitlines()[-60:], sep="\n", file=sys.stderr)


def main(guest: Path, work: Path, qemu: list[str]) -> None:
    with closing(Pc(qemu, guest, work)) as pc:
        service = Service(pc, work)
        checks = Checks(pc, service)
        pc.boot()
        for name in vars(Checks):
            if name.startswith("_"):
                continue
            claim, began = name.replace("_", " "), time.monotonic()
            try:
                getattr(checks, name)()
            except Failure as failure:
                report(pc, service)
                sys.exit(f"riposte: FAILED: {claim}: {failure}")
            print(f"riposte: ok: {claim}, in {time.monotonic() - began:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
