"""Every installed sampler that takes its noise from verisamp, on every back end that runs here."""

import os

import verisamp as vs
from verisamp import specs

_PLUGIN = os.environ.get("VERISAMP_ASV_PLUGIN")  # an entry point's name, to time only that plugin's samplers
_COORDINATE_STEPS = 500_000


def _samplers():
    names = [row["name"] for row in vs.list().samplers if _PLUGIN in (None, row["plugin"]) and row["claims"]]
    return [name for name in names if not specs.sampler(name).black_box]


def _runs_here(backend):
    try:
        return vs.sample("lmc", "gaussian", tau=0.1, chains=1, steps=0, backend=backend).size > 0
    except vs.InputError:
        return False


class Sample:
    params = _samplers(), [row["name"] for row in vs.list().backends if _runs_here(row["name"])], [1, 2, 100, 1000]
    param_names = "sampler", "backend", "d"
    number, repeat, warmup_time = 1, (3, 5, 2.0), 0

    def setup(self, sampler, backend, d):
        chains = max(32, 8192 // d)
        # A PDMP has d times as many events, and compiled code needs more steps to outweigh its tracing.
        tau = 0.01 if specs.sampler(sampler).dynamics != "pdmp" else 0.1 / d
        self.steps = _COORDINATE_STEPS * (1 if backend == "numpy" else 40) // (chains * d)
        self.run = lambda steps: vs.sample(
            sampler, self.U, tau=tau, chains=chains, steps=steps, backend=backend, threads=1
        )
        self.U = vs.target(f"logcosh:d={d}")
        self.run(1)

    def time_sample(self, *_):
        self.run(self.steps)

    def peakmem_sample(self, *_):
        self.run(self.steps)
