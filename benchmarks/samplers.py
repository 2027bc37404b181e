"""RSLMC and MALA beside their fastest peers, in ns a chain-step, in float64 on one core."""

import os

from . import loops, peers
from .contest import table
from .timing import use_one_core

SIZES = {
    **dict.fromkeys(("logcosh", "double-well", "logistic", "mixture"), (16384, 8000)),
    "gaussian:d=100": (1024, 2000),
    "gaussian:d=1000": (256, 1000),
    peers.REGRESSION: (256, 400),
}


def main() -> None:
    use_one_core()
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false --xla_cpu_prefer_vector_width=512"
    libraries = {"JAX": peers.jax_variants, "NumPy": peers.numpy_variants, "numba loop": loops.numba_variants}
    print(table("rslmc", libraries, SIZES), end="\n\n")
    print(table("mala", {"BlackJAX": peers.blackjax_variants}, SIZES))


if __name__ == "__main__":
    main()
