from dataclasses import dataclass, field
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from verisamp import specs
from verisamp.checks.assumptions import assumptions
from verisamp.checks.exact_rates import kernel_gap
from verisamp.checks.hypocoercivity import friction_is_assumed, hypocoercivity_constants
from verisamp.checks.known_rates import guaranteed_rate, known_rates
from verisamp.errors import InputError, Unsupported
from verisamp.laws.grid import Unresolved
from verisamp.laws.resolve import Problem
from verisamp.model.chain import Chain
from verisamp.model.potential import Potential
from verisamp.model.sampler import Sampler
from verisamp.report.document import Document
from verisamp.report.terminal import Printable, number, table

from .arguments import step_sizes

_MEANINGS = {
    "gap": "the diffusion's spectral gap",
    "gap_error": "its error",
    "gap_lower": "a lower bound on the gap",
    "gap_upper": "an upper bound on the gap",
    "eberle_c": "Eberle's rate for the reflection coupling",
    "eberle_prefactor": "C in W1(t) <= C exp(-c t) W1(0)",
    "r_a": "the distance beyond which the drift never parts a pair",
    "r_b": "the distance beyond which Eberle's function is linear",
    "paper_R": "R in the RSLMC paper's concave function",
    "paper_c_f": "its best c_f",
    "paper_rate": "the diffusion's rate in that function",
    "theorem": "of Andrieu, Durmus, Nüsken and Roussel",
    "R_0": "the size of the error terms in Theorem 4",
    "lambda_v": "the gap in the velocity",
    "lambda_x": "C_P / (1 + C_P)",
    "eps_0": "the weight that makes Lambda greatest",
    "alpha": "the rate in ||P_t f|| <= A exp(-alpha t) ||f||",
    "A": "its prefactor",
    "iact_bound": "2 A / alpha, which no observable's IACT exceeds",
    "alpha_lower": "Lemma 6's lower limit on alpha",
    "alpha_upper": "its upper limit",
    "alpha_order": "Corollary 2's order of alpha as d grows",
    "best_refresh_rate": "the refreshment rate that makes alpha greatest",
    "best_alpha": "alpha at that rate",
    "C_P": "the target's Poincare constant",
    "c1": "the Hessian is at least -c1",
    "c2": "the Laplacian is at most c2 d^(1 + varpi) + |grad U|^2 / 2",
    "c3": "the Hessian, less its diagonal, is at least -c3",
    "K": "the number of forces that bounce",
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Bounds(Printable, Document):
    """`constants` are those of the process that the sampler follows, and `points` its own at each step size."""

    sampler: str
    target: str
    constants: dict[str, Any]
    points: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __rich__(self) -> RenderableType:
        rows = [[name, _shown(value), _MEANINGS.get(name, "")] for name, value in self.constants.items()]
        parts: list[RenderableType] = [Text(f"{self.sampler} on {self.target}"), table(["constant", "value", ""], rows)]
        if self.points:
            parts.append(table(list(self.points[0]), [list(map(_shown, point.values())) for point in self.points]))
        if self.notes:
            parts.append(Text("\n".join(self.notes)))
        return Group(*[piece for part in parts for piece in ("", part)][1:])


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else number(value, 7) or "-"


def bounds(sampler: Any, target: Any, *, tau: Any = None) -> Bounds:
    """The constants that theory gives for the process that a sampler declares, on a target.

    For overdamped dynamics, each step size in `tau` adds the sampler's own guaranteed and exact rates. A constant
    that cannot be had is None, and a note says why. Raises `Unsupported` if there are none at all.
    """
    made, U, taus = specs.sampler(sampler), specs.target(target), step_sizes(tau)
    if made.dynamics is None:
        raise Unsupported(f"{made.name} declares no dynamics, so no theory gives constants for it")
    if made.dynamics != "overdamped":
        if taus:
            raise InputError("rates at a step size are computed for overdamped samplers only; leave tau out")
        notes = ["the sampler has no field `friction`, so that is taken as 1"] * friction_is_assumed(made)
        return Bounds(sampler=made.name, target=U.name, constants=hypocoercivity_constants(made, U), notes=notes)
    constants = _diffusion_constants(U)
    notes = [f"{name}: {why}" for name, why in known_rates(U).missing.items() if constants[name] is None]
    if all(value is None for value in constants.values()):
        raise Unsupported(f"no constants for {U.name}. " + ". ".join(notes))
    points = [_at_step(made, U, tau, notes) for tau in taus]
    notes += filter(None, [assumptions(U).get("caveat")])
    return Bounds(sampler=made.name, target=U.name, constants=constants, points=points, notes=notes)


def _diffusion_constants(U: Potential) -> dict[str, float | None]:
    known = known_rates(U)
    constants: dict[str, float | None] = {"gap": None}
    if known.gap is not None:
        constants = {"gap": known.gap.rate, "gap_error": known.gap.error}
    elif U.curvature is not None and U.curvature[0] > 0:
        # Below by Bakry and Emery. Above by a linear test function, whose variance is at least 1 / (beta L).
        m, L = U.curvature
        constants = {"gap": m if m == L and U.support is None else None, "gap_lower": m}
        constants |= {"gap_upper": L} if U.support is None else {}
    if (eberle := known.eberle) is None:
        return constants | {"eberle_c": None}
    constants |= {"eberle_c": eberle.rate, "eberle_prefactor": eberle.prefactor, "r_a": eberle.r_a, "r_b": eberle.r_b}
    return constants | known.paper


def _at_step(sampler: Sampler, U: Potential, tau: float, notes: list[str]) -> dict[str, float | None]:
    exact, guaranteed = None, None
    try:
        if (eberle := known_rates(U).eberle) is not None:
            guaranteed = guaranteed_rate(Chain(sampler, U, tau), eberle)
        exact = kernel_gap(Problem(sampler, U), tau)[0]
    except (Unsupported, Unresolved) as reason:
        notes.append(f"kernel_gap at tau = {tau:g}: {reason}")
    return {"tau": tau, "guaranteed_rate": guaranteed, "kernel_gap": exact}
