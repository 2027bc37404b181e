import argparse
import functools
import importlib
import pkgutil
import re
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import calibration
import verisamp as vs
from calibration import ALPHA

_target = functools.cache(vs.target)


@functools.cache
def scenarios() -> list[calibration.Scenario]:
    names = [module.name for module in pkgutil.iter_modules(calibration.__path__) if module.name != "__main__"]
    return [row for name in names for row in getattr(importlib.import_module(f"calibration.{name}"), "SCENARIOS", [])]


def trial(number: int, seed: int) -> tuple[vs.Verdict, bool, float]:
    row, began = scenarios()[number], time.process_time()
    # With this budget the counts do not depend on the machine's speed.
    options = {"budget": 900} | (row.options(seed) if callable(row.options) else row.options)
    (result,) = vs.check(row.sampler, _target(row.target), row.claim, alpha=ALPHA, seed=seed, threads=1, **options)
    interval = result.details.get("coefficient_interval", result.interval)
    covered = row.covers is not None and interval and interval[0] <= row.covers <= interval[1]
    return result.verdict, bool(covered), time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser("python -m calibration", description=f"Prints verdict rates at alpha = {ALPHA}.")
    parser.add_argument("only", nargs="?", default="", help="a regular expression that a row's method or case matches")
    parser.add_argument("--seeds", type=int, default=1000, help="seeds for each method's main true claim")
    parser.add_argument("--few", type=int, default=50, help="seeds for each false claim, and each further case")
    parser.add_argument("--processes", type=int)
    options = parser.parse_args()
    print("| Method | Case | Claim is | Seeds | PASS | FAIL | INCONCLUSIVE | Interval covers | Seconds each |")
    print("|---|---|---|--:|--:|--:|--:|--:|--:|")
    with ProcessPoolExecutor(options.processes) as pool:
        for number, row in enumerate(scenarios()):
            if re.search(options.only, f"{row.method}: {row.label}"):
                if not (seeds := range(options.seeds if row.true and not row.brief else options.few)):
                    continue
                trials = pool.map(functools.partial(trial, number), seeds, chunksize=5)
                verdicts, covered, seconds = zip(*trials, strict=True)
                counts = [Counter(verdicts)[verdict] for verdict in ("pass", "fail", "inconclusive")]
                width = None if callable(row.options) else row.options.get("margin")
                margin = f", margin {width}" if width else ""
                cells = [row.method, row.label + margin, str(row.true).lower(), len(seeds), *counts]
                cells += ["" if row.covers is None else sum(covered), f"{sum(seconds) / len(seeds):.2f}"]
                print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
