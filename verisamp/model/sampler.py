"""Samplers as their authors write them, and the one form in which the host sees them."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, overload

from verisamp.errors import InputError, blaming

from .claim import Claim
from .naming import address_of, name_of, summary_of

T = TypeVar("T")

DYNAMICS = ("overdamped", "kinetic", "pdmp", None)
_MARK = "_verisamp"


@overload
def sampler(code: T, /) -> T: ...
@overload
def sampler(*, claims: Iterable[str] = ..., dynamics: str | None = ..., name: str | None = ...) -> Callable[[T], T]: ...
def sampler(
    code: Any = None,
    /,
    *,
    claims: Iterable[str] = (),
    dynamics: str | None = "overdamped",
    name: str | None = None,
) -> Any:
    """Declare a step `(x, U, tau, noise) -> x`, or a frozen dataclass with `step` and perhaps `init`.

    `dynamics` names the process that a step follows for a time tau: "overdamped", "kinetic" or None.
    With "pdmp", the state holds a clock `t`, and a step makes at most one event and stops when `t` is tau.
    A class whose claims or dynamics depend on its fields gives them by a property of that name.
    """
    return _declare(code, claims, dynamics=dynamics, name=name)


@overload
def black_box(code: T, /) -> T: ...
@overload
def black_box(
    *, claims: Iterable[str] = ..., dynamics: str | None = ..., name: str | None = ..., ensemble: bool = ...
) -> Callable[[T], T]: ...
def black_box(
    code: Any = None,
    /,
    *,
    claims: Iterable[str] = (),
    dynamics: str | None = None,
    name: str | None = None,
    ensemble: bool = False,
) -> Any:
    """Declare `(x0, U, tau, steps, seed) -> positions`, or a callable frozen dataclass, a sampler.

    `x0` has shape (chains, d), or for an `ensemble` sampler (ensembles, walkers, d). There are 8 walkers, or
    as many as a field `walkers` says, but at least 4 d.
    """
    return _declare(code, claims, dynamics=dynamics, name=name, black_box=True, ensemble=ensemble)


def _declare(code: Any, claims: Iterable[str], **traits: Any) -> Any:
    if traits["dynamics"] not in DYNAMICS:
        raise InputError(f"dynamics must be one of {DYNAMICS}, not {traits['dynamics']!r}")
    traits["claims"] = tuple(map(Claim.parse, [claims] if isinstance(claims, str) else claims))

    def mark(code: T) -> T:
        setattr(code, _MARK, traits)
        return code

    return mark if code is None else mark(code)


@dataclass(frozen=True, eq=False)
class Sampler:
    """`code` is the author's function or instance. `spec` finds it again from a command line, if anything does."""

    name: str
    spec: str
    code: Any
    claims: tuple[Claim, ...] = ()
    dynamics: str | None = "overdamped"
    black_box: bool = False
    ensemble: bool = False

    @classmethod
    def of(cls, code: Any, parameters: Mapping[str, Any] | None = None) -> Sampler:
        """From a function, an instance or a class, declared or not. `parameters` set a dataclass's fields."""
        if isinstance(code, Sampler):
            return code
        traits = {**getattr(getattr(code, "func", code), _MARK, {}), "name": declared_name(code)}
        with blaming(f"the sampler {traits['name']}"):
            if isinstance(code, type):
                code = code(**parameters or {})
            elif parameters:
                code = dataclasses.replace(code, **parameters)
            if not callable(getattr(code, "step", code)):
                raise InputError(f"a {type(code).__name__} is not a sampler: it is not callable and has no step")
            if hasattr(code, "claims"):
                traits["claims"] = tuple(map(Claim.parse, code.claims))
            if hasattr(code, "dynamics"):
                traits["dynamics"] = code.dynamics
        return cls(code=code, spec=address_of(code) or traits["name"], **traits)

    @property
    def summary(self) -> str:
        return summary_of(self.code)

    def init(self, x: Any, U: Any, noise: Any) -> Any:
        return self.code.init(x, U, noise) if hasattr(self.code, "init") else x

    def step(self, state: Any, U: Any, tau: float, noise: Any) -> Any:
        return getattr(self.code, "step", self.code)(state, U, tau, noise)


def declared_name(code: Any) -> str:
    return str(getattr(code, _MARK, {}).get("name") or name_of(code))


def part_of(state: Any, name: str) -> Any:
    """A state's attribute or key, or None."""
    return state.get(name) if isinstance(state, Mapping) else getattr(state, name, None)


def position(state: Any) -> Any:
    """The `x` that a state holds: its attribute or key of that name, a tuple's first item, or itself."""
    if isinstance(state, Mapping) or hasattr(state, "x"):
        return part_of(state, "x")
    return state[0] if isinstance(state, tuple) else state
