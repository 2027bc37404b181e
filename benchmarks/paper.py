"""How much sooner the true KL at the RSLMC paper's steps comes than the paper's protocol, on one core.

The peers run fewer chains, and their time is scaled to the protocol's. Their density estimates are not counted.
"""

import verisamp as vs
from verisamp.paper.rslmc import CHAINS, EXPERIMENTS, Experiment, steps_to_horizon

from . import loops, peers
from .contest import counting
from .timing import markdown, race, use_one_core

GROUPS = {"the three 1-D targets": ("logcosh", "double-well", "logistic"), "the mixture": ("mixture",)}
LIBRARIES = {"JAX": peers.jax_variants, "NumPy": peers.numpy_variants, "numba loop": loops.numba_variants}


def seconds(experiment: Experiment, chains: int, steps: int) -> tuple[float, float, str]:
    """For the true values, and for the protocol on the fastest peer; then that peer's name."""
    target = peers.TARGETS[experiment.target]
    variants = {
        f"{library} ({name})": run
        for library, make in LIBRARIES.items()
        for name, run in make(target, chains, steps).items()
    }
    work = CHAINS * sum(map(steps_to_horizon, experiment.taus))
    rivals = {name: counting(run, chains * steps / work) for name, run in variants.items()}
    times = race(rivals | {"verisamp": counting(lambda: vs.reproduce(experiment.target, threads=1), 1)}, rounds=3)
    best = min(variants, key=times.__getitem__)
    return times["verisamp"], times[best], best


def table(groups: dict[str, tuple[str, ...]], chains: int = 16384, steps: int = 1000) -> str:
    rows = []
    for group, targets in groups.items():
        ours, theirs, names = zip(*(seconds(EXPERIMENTS[target], chains, steps) for target in targets), strict=True)
        ratio = f"**{sum(theirs) / sum(ours):,.0f}x**"
        rows.append([group, f"{sum(ours):.2f}", f"{sum(theirs):,.0f}", ", ".join(dict.fromkeys(names)), ratio])
    note = f"Each peer is timed on {chains:,} chains of {steps:,} steps, and scaled to {CHAINS:,} at the paper's steps."
    return markdown(["Targets", "True KL, s", "Protocol, s", "Fastest peer", "Ratio"], rows) + f"\n\n{note}"


def main() -> None:
    use_one_core()
    print(table(GROUPS))


if __name__ == "__main__":
    main()
