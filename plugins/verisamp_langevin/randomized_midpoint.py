import verisamp as vs

from .flows import kick


@vs.sampler(name="randomized-midpoint", claims=["kl=4", "w1=2", "contracts"])
def randomized_midpoint(x: vs.Array, U: vs.Potential, tau: float, noise: vs.Noise) -> vs.Array:
    """The randomized midpoint method: the gradient is taken at a uniform time within the step.

    Shen and Lee, "The randomized midpoint method for log-concave sampling", in its overdamped form.
    """
    t = tau * noise.uniform()
    early = kick(U, t, noise)
    between = x - t * U.grad(x) + early
    return x - tau * U.grad(between) + early + kick(U, tau - t, noise)
