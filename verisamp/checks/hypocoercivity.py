"""Gathers what the hypocoercivity theorems need from a sampler and a target, and says what is missing."""

import math
from dataclasses import asdict

import numpy as np

from verisamp.errors import InputError, Unsupported, blaming
from verisamp.estimators.regularity import regularity_of
from verisamp.model.potential import Potential
from verisamp.model.sampler import Sampler
from verisamp.theory import hypocoercivity as theory
from verisamp.theory.process import RATES, Process


def process_of(sampler: Sampler, U: Potential) -> Process | None:
    """What the sampler says that it simulates. Kinetic dynamics are Langevin's, at the sampler's `friction`."""
    if sampler.dynamics not in ("pdmp", "kinetic"):
        raise Unsupported(f"{sampler.name} declares neither pdmp nor kinetic dynamics; check contracts instead")
    if hasattr(sampler.code, "process"):
        with blaming(f"the process of {sampler.name}"):
            process = sampler.code.process(U)
        if not isinstance(process, Process):
            raise InputError(f"the process of {sampler.name} must be a vs.Process, not a {type(process).__name__}")
        return process
    if sampler.dynamics == "pdmp":
        return None
    with blaming(f"the friction of {sampler.name}"):
        friction = float(getattr(sampler.code, "friction", 1.0))
    return Process(forces="none", refresh_rate=friction, refreshment="ou", memory=1.0, m2=1 / U.beta, exact=False)


def friction_is_assumed(sampler: Sampler) -> bool:
    """Whether `process_of` has to take it as 1."""
    return sampler.dynamics == "kinetic" and not (hasattr(sampler.code, "friction") or hasattr(sampler.code, "process"))


def hypocoercivity_constants(sampler: Sampler, U: Potential) -> dict[str, float | str]:
    """The bound ||P_t f|| <= A exp(-alpha t) ||f||, with its inputs. `Unsupported` names a hypothesis that fails."""
    process = process_of(sampler, U)
    if process is None:
        raise Unsupported(f"{sampler.name} does not say which PDMP it is; give it a method process(U) -> vs.Process")
    h = _hypotheses(process, U)
    sharp = (
        process.forces == "coordinates" and process.refreshment != "ou" and not h.c_lambda and h.target.c3 < math.inf
    )
    theorem = theory.theorem_17 if sharp else theory.theorem_1
    bound, best = theorem(h), theory.best_refresh(h, theorem)
    inputs = {name: value for name, value in (asdict(h.target) | vars(h)).items() if name not in ("target", "beta")}
    lower, upper = theory.lemma_6(h, bound.R_0)
    return {
        "theorem": "Theorem 17" if sharp else "Theorem 1",
        **bound._asdict(),
        "alpha_lower": lower,
        "alpha_upper": upper,
        **({} if sharp else {"alpha_order": theory.corollary_2(h)}),
        "best_refresh_rate": best.lambda_v * math.sqrt(h.m2),
        "best_alpha": best.alpha,
        **inputs,
    }


def _hypotheses(process: Process, U: Potential) -> theory.Hypotheses:
    if process.refresh_rate == 0:
        raise Unsupported("hypothesis H6 fails: without refreshment lambda_v is 0, and there is no bound")
    if callable(process.forces):
        K, sum_a = len(np.asarray(process.forces(U.probes[0]))), process.sum_a
    else:
        K = sum_a = {"none": 0, "gradient": 1, "coordinates": U.dim}[process.forces]
    if sum_a == math.inf:
        raise Unsupported(
            f"hypothesis H2 is not established: no a_k are known with |F_k| <= a_k (1 + |grad U|) on {U.name}"
        )
    target, speed = regularity_of(U), math.sqrt(process.m2)
    failures = {
        "no Poincare constant C_P above 0 is known": not 0 < target.C_P < math.inf,
        "the Hessian has no known lower bound -c1": target.c1 == math.inf,
        "the Laplacian has no known bound c2 d^(1 + varpi) + |grad U|^2 / 2": target.c2 == math.inf,
    }
    for why, fails in failures.items():
        if fails:
            raise Unsupported(f"hypothesis H1 fails for {U.name}: {why}")
    refresh = process.refresh_rate / speed
    return theory.Hypotheses(
        target=target,
        d=U.dim,
        **theory.velocity_moments(process.velocity, U.dim, process.m2),
        K=K,
        sum_a=sum_a,
        # The slopes vanish at the mode, so there the flips alone make the gap.
        refresh=theory.proposition_21(0, refresh / 2) if process.refreshment == "flips" else refresh,
        c_lambda=process.refresh_growth,
        c_phi=2 * RATES[process.rate].at_zero / speed,
    )
