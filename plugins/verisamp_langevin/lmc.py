import verisamp as vs

from .flows import kick


@vs.sampler(claims=["kl=2", "w1=1", "strong=1", "contracts"])
def lmc(x: vs.Array, U: vs.Potential, tau: float, noise: vs.Noise) -> vs.Array:
    """Langevin Monte Carlo: the Euler-Maruyama step x - tau grad U + sqrt(2 tau / beta) z."""
    return x - tau * U.grad(x) + kick(U, tau, noise)
