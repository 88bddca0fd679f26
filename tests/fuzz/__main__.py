"""python tests/fuzz --cases 1000 --seed 0, or --replay obj:0:17 for one case."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])  # the samples come from the tests
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads would not survive a fork

from fuzz import supervisor  # noqa: E402
from fuzz.cases import FORMATS, Case  # noqa: E402


def arguments():
    parser = argparse.ArgumentParser(prog="python tests/fuzz", description="Fuzzes navkit's parsers.")
    parser.add_argument("formats", nargs="*", metavar="FORMAT", help=f"by default all: {', '.join(FORMATS)}")
    parser.add_argument("--cases", type=int, default=1000, help="of each format")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=5, help="of CPU time for a case")
    parser.add_argument("--megabytes", type=int, default=2000, help="of address space that the cases may add")
    parser.add_argument("--replay", metavar="FORMAT:SEED:NUMBER", help="runs one case, and keeps its file")
    options = parser.parse_args()
    if unknown := set(options.formats) - set(FORMATS):
        parser.error(f"unknown formats: {', '.join(sorted(unknown))}")
    return options


def replay(name, caps):
    form, seed, number = name.split(":")
    folder = Path(tempfile.mkdtemp(prefix="navkit-fuzz-"))
    (outcome,) = supervisor.outcomes([Case(form, int(seed), int(number))], folder, caps)
    print(outcome.kind, outcome.detail, *folder.iterdir(), sep="\n")
    return outcome.is_failure


def report(form, outcomes):
    kinds = [outcome.kind for outcome in outcomes]
    failures = [outcome for outcome in outcomes if outcome.is_failure]
    print(f"{form:12}{len(kinds):8}{kinds.count('read'):8}{kinds.count('refused'):8}{len(failures):8}", flush=True)
    for kind in dict.fromkeys(failure.kind for failure in failures):
        first = outcomes[kinds.index(kind)]
        print(f"  {first.case}: {kind} ({kinds.count(kind)} cases) {first.summary}", flush=True)
    return bool(failures)


def main():
    options = arguments()
    caps = supervisor.Caps(options.seconds, options.megabytes * 10**6)
    if options.replay:
        return replay(options.replay, caps)
    print(f"{'format':12}{'cases':>8}{'read':>8}{'refused':>8}{'failed':>8}", flush=True)
    has_failed = False
    for form in options.formats or FORMATS:
        with tempfile.TemporaryDirectory(prefix="navkit-fuzz-") as folder:  # its own, since some leave sidecars
            cases = [Case(form, options.seed, number) for number in range(options.cases)]
            has_failed |= report(form, supervisor.outcomes(cases, Path(folder), caps))
    return has_failed


sys.exit(main())
