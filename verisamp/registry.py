"""Loads plugins. One that is broken, misspelt or clashing is reported by name, and the others go on."""

from __future__ import annotations

import difflib
import functools
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib import metadata
from typing import Any, Generic, TypeVar

import pluggy

from verisamp import hookspecs
from verisamp.errors import InputError, VerisampWarning, describe
from verisamp.model.backend import Backend
from verisamp.model.metric import Metric
from verisamp.model.naming import name_of
from verisamp.model.potential import Potential
from verisamp.model.sampler import declared_name

T = TypeVar("T")

GROUP = "verisamp"


def _key(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """A message that lists the near names, or all of them if none is near."""
    known = list(known)
    near = difflib.get_close_matches(name.lower(), known, cutoff=0.55) + [k for k in known if name and name in k]
    if near:
        return f"unknown {what} {name!r}; did you mean {' or '.join(dict.fromkeys(near))}?"
    return f"unknown {what} {name!r}; " + (f"choose from {', '.join(known)}" if known else "there are none")


@dataclass(frozen=True)
class Problem:
    plugins: tuple[str, ...]
    message: str


@dataclass(frozen=True)
class Entry(Generic[T]):
    name: str
    plugin: str
    first_party: bool
    item: T


class Shelf(Generic[T]):
    """The things of one kind, by name. Case is ignored, and `_` is the same as `-`."""

    def __init__(self, what: str, name: Callable[[Any], str], problems: list[Problem]) -> None:
        self.what, self._name, self._problems = what, name, problems
        self._entries: dict[str, Entry[T]] = {}
        self._contested: set[str] = set()

    def add(self, item: T, plugin: str, first_party: bool) -> None:
        name = self._name(item)
        holder = self._entries.setdefault(_key(name), Entry(name, plugin, first_party, item))
        if holder.item is not item:
            # Between strangers there is no telling which one a user means, so neither is used.
            if not holder.first_party:
                self._contested.add(_key(name))
            outcome = f"that of {holder.plugin} is used" if holder.first_party else "neither is used"
            message = f"plugins {holder.plugin} and {plugin} both define the {self.what} {name}; {outcome}"
            self._problems.append(Problem((holder.plugin, plugin), message))

    def __iter__(self) -> Iterator[Entry[T]]:
        return (entry for key, entry in self._entries.items() if key not in self._contested)

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._entries

    def __getitem__(self, name: str) -> T:
        if _key(name) in self._contested:
            raise InputError(f"two plugins define the {self.what} {name}; uninstall one, or rename its {self.what}")
        if name not in self:
            raise InputError(unknown(self.what, name, (entry.name for entry in self)))
        return self._entries[_key(name)].item


def _sampler_name(item: Any) -> str:
    if not callable(getattr(item, "step", item)) or isinstance(item, Potential | Metric):
        raise TypeError(f"a {type(item).__name__} is not a sampler")
    return declared_name(item)


def _potential_name(item: Any) -> str:
    if not callable(item):
        raise TypeError(f"a {type(item).__name__} is not a potential")
    return item.name if isinstance(item, Potential) else name_of(item).replace("_", "-")


def _name_as(kind: type) -> Callable[[Any], str]:
    def name(item: Any) -> str:
        if not isinstance(item, kind):
            raise TypeError(f"a {type(item).__name__} is not a {kind.__name__}")
        return str(item.name)  # type: ignore[attr-defined]

    return name


class Registry:
    def __init__(self, entry_points: Iterable[metadata.EntryPoint]) -> None:
        self.problems: list[Problem] = []
        self.plugins: list[str] = []
        self.samplers = Shelf[Any]("sampler", _sampler_name, self.problems)
        self.potentials = Shelf[Any]("target", _potential_name, self.problems)
        self.metrics = Shelf[Metric]("metric", _name_as(Metric), self.problems)
        self.backends = Shelf[Backend]("back end", _name_as(Backend), self.problems)
        self._shelves: dict[str, Shelf[Any]] = {
            f"verisamp_{kind}": getattr(self, kind) for kind in ("samplers", "potentials", "metrics", "backends")
        }
        for point in sorted(entry_points, key=lambda point: (not _is_first_party(point), point.name)):
            self.plugins.append(point.name)
            try:
                self._add(point.load(), point.name, _is_first_party(point))
            except (Exception, SystemExit) as error:
                self._report(point.name, f"{point.value} failed to load with {describe(error)}")

    def _report(self, plugin: str, message: str) -> None:
        self.problems.append(Problem((plugin,), f"plugin {plugin}: {message}"))

    def _add(self, plugin: object, name: str, first_party: bool) -> None:
        """Each plugin has a manager of its own, since pluggy drops all results if one raises."""
        manager = pluggy.PluginManager(GROUP)
        manager.add_hookspecs(hookspecs)
        manager.register(plugin, name)
        hooks = {caller.name: caller for caller in manager.get_hookcallers(plugin) or []}
        for stray in sorted({*hooks, *(attr for attr in dir(plugin) if attr.startswith("verisamp_"))}):
            if stray not in self._shelves and (stray in hooks or callable(getattr(plugin, stray))):
                self._report(name, unknown("hook", stray, self._shelves))
            elif stray in self._shelves and stray not in hooks:
                self._report(name, f"{stray} is ignored, because it lacks @vs.hookimpl")
        for hook in hooks.keys() & self._shelves.keys():
            try:
                for items in hooks[hook]():
                    for item in items:
                        self._shelves[hook].add(item, name, first_party)
            except (Exception, SystemExit) as error:
                self._report(name, f"{hook} failed with {describe(error)}")


def _is_first_party(point: metadata.EntryPoint) -> bool:
    return point.dist is not None and point.dist.name == GROUP


@functools.cache
def registry() -> Registry:
    """The installed plugins, loaded on first use."""
    loaded = Registry(metadata.entry_points(group=GROUP))
    for problem in loaded.problems:
        warnings.warn(problem.message, VerisampWarning, stacklevel=1)
    return loaded
