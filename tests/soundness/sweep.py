"""The long run: `python -m tests.soundness.sweep --cases N --seed S`. Exits with 1 on a failure."""

import argparse
import math
import sys
import time
from collections import defaultdict

from joblib import Parallel, delayed

from tests.soundness.adversary import case
from tests.soundness.checks import run


def sweep(seeds, scale, jobs, fits_only=False):
    """Prints each failure when it is found, then a table. Returns the number of failed cases."""
    tried, tightness, failed = defaultdict(int), defaultdict(list), set()
    results = Parallel(jobs, return_as="generator")(
        delayed(run)(seed, scale, fits_only) for seed in seeds
    )
    for seed, outcomes in zip(seeds, results, strict=True):
        for outcome in outcomes:
            tried[outcome.check] += 1
            if outcome.failure:
                failed.add(seed)
                drawn = case(seed, scale)
                print(f"seed {seed}, {drawn}: {outcome.check}: {outcome.failure}", flush=True)
            elif not math.isnan(outcome.tightness):
                tightness[outcome.check].append((outcome.tightness, seed))
    print(f"{'check':<42}{'tried':>9}{'bounded':>9}  largest error / bound")
    for check, count in sorted(tried.items()):
        closest = "{:.6f} (seed {})".format(*max(tightness[check])) if tightness[check] else ""
        print(f"{check:<42}{count:>9}{len(tightness[check]):>9}  {closest}")
    return len(failed)


def main():
    parser = argparse.ArgumentParser(description="Try to break the certified bounds.")
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the number of items")
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    parser.add_argument("--fits-only", action="store_true", help="takes half the time")
    options = parser.parse_args()
    if min(options.cases, options.scale) < 1 or options.seed < 0:
        parser.error("--cases and --scale must be at least 1, and --seed at least 0")
    began = time.perf_counter()
    seeds = range(options.seed, options.seed + options.cases)
    failed = sweep(seeds, options.scale, options.jobs, options.fits_only)
    print(f"{failed} of {options.cases} cases failed, in {time.perf_counter() - began:.0f} s")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
