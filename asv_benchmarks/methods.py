"""Laws, estimators and couplings, each through a check or a command that rests on it."""

import verisamp as vs

CHECKS = {
    "exact order, 1-D": ("rslmc", "logcosh", "kl=4"),
    "exact order, 2-D": ("rslmc", "logcosh:d=2,rotated=true", "kl=4"),
    "exact order at a horizon": ("rslmc", "logcosh", "w1=2@1"),
    "one-step defect, d = 100": ("rslmc", "logcosh:d=100", "weak=2"),
    "coupled time averages": ("leimkuhler-matthews", "logcosh", "weak=2"),
    "strong order": ("lmc", "logcosh", "strong=1"),
    "paired changes": ("mala", "skewed", "invariant"),
    "reflection coupling": ("rslmc", "logcosh:d=3,rotated=true", "contracts"),
    "synchronous coupling": ("randomized-midpoint", "logcosh:d=3,rotated=true", "contracts"),
    "autocorrelations": ("zigzag", "gaussian", "mixes"),
}


class Check:
    params, param_names = list(CHECKS), ["method"]
    number, repeat, warmup_time = 1, (2, 5, 5.0), 0

    def setup(self, method):
        vs.check(*CHECKS[method], threads=1)

    def time_check(self, method):
        vs.check(*CHECKS[method], threads=1)

    def peakmem_check(self, method):
        vs.check(*CHECKS[method], threads=1)


class Law:
    params, param_names = ["logcosh", "double-well", "mixture"], ["target"]
    number, repeat, warmup_time = 1, (3, 5, 5.0), 0

    def setup(self, target):
        vs.law("rslmc", "gaussian", tau=0.1, metrics="kl")

    def time_law(self, target):
        vs.law("rslmc", target, tau=0.05, metrics="kl", threads=1)

    def peakmem_law(self, target):
        vs.law("rslmc", target, tau=0.05, metrics="kl", threads=1)
