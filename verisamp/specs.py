"""Turns a spec, such as `rslmc:flow=rk4`, `file.py::name` or `U=x^2/2`, into a sampler or a target."""

import dataclasses
import hashlib
import inspect
import re
import sys
import types
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from verisamp import formula
from verisamp.errors import InputError, blaming
from verisamp.model.potential import Potential, potential
from verisamp.model.sampler import Sampler
from verisamp.registry import Shelf, registry, unknown

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def sampler(spec: Any) -> Sampler:
    """A sampler from a spec, or from the object itself."""
    if not isinstance(spec, str):
        return Sampler.of(spec)
    code, settings = _look_up(spec, registry().samplers)
    if isinstance(code, type):
        accepted = _defaults(code)
    else:
        accepted = {name: getattr(code, name) for name in getattr(code, "__dataclass_fields__", ())}
    return dataclasses.replace(Sampler.of(code, _parameters(spec, settings, accepted)), name=spec, spec=spec)


def target(spec: Any) -> Potential:
    """A target from a spec, a `Potential`, or a bare function of one coordinate. It is vetted at once."""
    if isinstance(spec, str):
        found = dataclasses.replace(_target(spec), name=spec, spec=spec)
    elif callable(spec):
        found = spec if isinstance(spec, Potential) else potential(spec)
    else:
        raise InputError(f"a target is a spec, a vs.potential or a function, not a {type(spec).__name__}")
    _ = found.probes
    return found


def _target(spec: str) -> Potential:
    if match := re.fullmatch(r"\s*U\s*=(.*?)(?::(\s*\w+\s*=.*))?", spec, re.DOTALL):
        found, settings = formula.parse(match[1]), match[2] or ""
    else:
        found, settings = _look_up(spec, registry().potentials)
    if not callable(found):
        raise InputError(f"{spec} is a {type(found).__name__}, not a potential")
    if isinstance(found, Potential):
        beta = _parameters(spec, settings, {"beta": 1.0}).get("beta", found.beta)
        return found if beta == found.beta else dataclasses.replace(found, beta=beta, draws=None)
    accepted = _defaults(found)
    if "::" in spec and next(iter(accepted.values()), None) is inspect.Parameter.empty:  # it takes x: it is U
        parameters = _parameters(spec, settings, {"d": 1, "beta": 1.0})
        return potential(found, dim=parameters.pop("d", 1), **parameters)
    with blaming(f"the target {spec}"):
        made = found(**_parameters(spec, settings, accepted))
    if not isinstance(made, Potential):
        raise InputError(f"{spec} must return a vs.potential, but returns a {type(made).__name__}")
    return made


def _look_up(spec: str, shelf: Shelf[Any]) -> tuple[Any, str]:
    path, _, rest = spec.rpartition("::")
    name, _, settings = rest.partition(":")
    if not path:
        if name.endswith(".py"):
            raise InputError(f"name the {shelf.what} in the file too, as in {name}::name")
        return shelf[name], settings
    file = Path(path).expanduser()
    try:
        names = vars(_module(file.resolve(), file.read_bytes()))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if name not in names:
        own = [key for key, value in names.items() if callable(value) and not key.startswith("_")]
        raise InputError(f"{path}: {unknown('name', name, own)}")
    return names[name], settings


@lru_cache(maxsize=64)
def _module(file: Path, source: bytes) -> types.ModuleType:
    """Run a user's file. It may import its neighbours, as a script may."""
    module = types.ModuleType(f"_verisamp_{hashlib.sha256(source).hexdigest()[:12]}")
    module.__file__ = str(file)
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    # Dataclasses need the module to be registered. Once it is not, cloudpickle sends its code to workers whole.
    sys.modules[module.__name__] = module
    try:
        with blaming(f"running {file.name}"):
            exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    finally:
        del sys.modules[module.__name__]
    return module


def needs_parameters(factory: Any) -> bool:
    return inspect.Parameter.empty in _defaults(factory).values()


def _defaults(factory: Any) -> dict[str, Any]:
    parameters = inspect.signature(factory).parameters.values()
    return {p.name: p.default for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


def _parameters(spec: str, settings: str, defaults: Mapping[str, Any]) -> dict[str, Any]:
    """`a=1,b=x` as keyword arguments, each of the type of its default."""
    parameters = {}
    for setting in filter(str.strip, settings.split(",")):
        key, equals, text = (part.strip() for part in setting.partition("="))
        key = key.replace("-", "_")
        if not equals or key in parameters:
            raise InputError(f"{spec}: parameters are written name=value, once each, with commas between")
        if key not in defaults:
            raise InputError(f"{spec}: {unknown('parameter', key, defaults)}")
        try:
            parameters[key] = _converted(text, defaults[key])
        except (ValueError, KeyError):
            wanted = {bool: "true or false", int: "a whole number"}.get(type(defaults[key]), "a finite number")
            raise InputError(f"{spec}: {key} must be {wanted}, not {text!r}") from None
    if missing := [
        key for key, default in defaults.items() if default is inspect.Parameter.empty and key not in parameters
    ]:
        raise InputError(f"{spec} needs a parameter: add :{missing[0]}=...")
    return parameters


def _converted(text: str, default: Any) -> Any:
    if isinstance(default, bool):
        return _BOOLEANS[text.lower()]
    if isinstance(default, int | str):
        return type(default)(text)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) and abs(float(text)) < float("inf"):
        return float(text) if isinstance(default, float) or not text.lstrip("+-").isdigit() else int(text)
    if isinstance(default, float):
        raise ValueError(text)
    return text
