"""Plans over random worlds, or writes missions on random sites, and exits with 1 if a promise is broken."""

import argparse
import math
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])  # where this package and the oracles are

from stress.default_missions import MISSIONS_A_SITE, run_site  # noqa: E402
from stress.running import PLANS_A_WORLD, run_world  # noqa: E402
from stress.tally import MissionTally, Tally  # noqa: E402


def arguments():
    parser = argparse.ArgumentParser(prog="python tests/stress", description=__doc__)
    parser.add_argument("--plans", type=int, default=100_000, help=f"at least so many, {PLANS_A_WORLD} in each world")
    parser.add_argument("--missions", type=int, help="about so many default missions, in place of the plans")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=1, help="processes; the results do not depend on it")
    parser.add_argument("--first", type=int, default=0, help="skip the worlds before this, to go on after Ctrl-C")
    parser.add_argument("--world", type=int, help="replay this world alone, with each failure's request and traceback")
    return parser.parse_args()


def tallies(job, numbers, workers):
    if workers == 1:
        yield from map(job, numbers)
    else:
        with ProcessPoolExecutor(workers) as pool:
            yield from pool.map(job, numbers)


def main():
    options, began = arguments(), time.perf_counter()
    run, total, worlds = run_world, Tally(), options.plans / PLANS_A_WORLD
    if options.missions:
        run, total, worlds = run_site, MissionTally(), options.missions / MISSIONS_A_SITE
    numbers = range(options.first, math.ceil(worlds))
    numbers = numbers if options.world is None else [options.world]
    with suppress(KeyboardInterrupt):  # what was done so far is still worth a table
        for tally in tallies(partial(run, options.seed), numbers, options.workers):
            total.add(tally)
            for failure in tally.failures:
                print(failure.summary, *[failure.details] * (options.world is not None), sep="\n", flush=True)
    print(f"\n{total.table()}\n\n{total.coverage()}\n")
    seconds = f"{time.perf_counter() - began:.0f} s ({total.seconds:.0f} s of CPU)"
    print(f"Seed {options.seed}: {total.worlds} of {len(numbers)} worlds, {len(total.failures)} failures, {seconds}.")
    return bool(total.failures) or total.worlds < len(numbers)


if __name__ == "__main__":
    sys.exit(main())
