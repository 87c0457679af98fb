"""Finds what installed packages declare in an entry point group. Our own transports and models are declared so too."""

from collections.abc import Iterator
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Generic, TypeVar

from more_itertools import map_reduce

from simulator.spec.errors import InputError, unknown
from simulator.spec.readers import text_of_error, worded

T = TypeVar("T")

OUR_PACKAGE = "ringtest"


class Registry(Generic[T]):
    """The names come from the packages' metadata, and a module is imported only when `load` asks for its name.

    So a broken plugin costs nothing until it is used, and breaks no other name.
    """

    def __init__(self, group: str, noun: str, expected: type[T], hint: str = "") -> None:
        """`noun` names the things in messages. Each must be an instance of `expected`, and `hint` says how."""
        self.group = group
        self._noun = noun
        self._expected = expected
        self._hint = hint or f"It must be a simulator.plugins.{expected.__name__}."

    @cached_property
    def _entries(self) -> dict[str, list[EntryPoint]]:
        return dict(sorted(map_reduce(entry_points(group=self.group), lambda entry: entry.name).items()))

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def packages(self, name: str) -> list[str]:
        """The packages that declare a name. More than one is a clash."""
        return sorted(entry.dist.name if entry.dist else entry.module for entry in self._entries[name])

    def describe(self, name: str) -> str:
        return f'the {self._noun} "{name}" of the package {" and ".join(self.packages(name))}'

    def load(self, name: str) -> T:
        """Raises InputError, which names the package at fault."""
        if name not in self._entries:
            raise InputError(unknown(self._noun, name, self))
        entry, *rivals = self._entries[name]
        if rivals:
            packages = " and ".join(self.packages(name))
            is_built_in = OUR_PACKAGE in self.packages(name)
            remedy = "Rename the plugin's entry point, or uninstall it." if is_built_in else "Uninstall all but one."
            raise InputError(f'the packages {packages} each declare the {self._noun} "{name}". {remedy}')
        try:
            loaded = entry.load()
        except (Exception, SystemExit) as error:
            why = worded(repr(error), page=f"{type(error).__name__}: {text_of_error(error)}")
            raise InputError(f"{self.describe(name)} cannot be loaded from {entry.value}: {why}") from None
        if not isinstance(loaded, self._expected):
            raise InputError(f"{self.describe(name)} is not a {self._noun}. {self._hint}")
        return loaded

    def built_in(self) -> dict[str, T]:
        """Only ringtest's own, whatever else is installed. Published schemas and tables are made from these."""
        entries = (entry for rivals in self._entries.values() for entry in rivals)
        return {entry.name: entry.load() for entry in entries if entry.dist and entry.dist.name == OUR_PACKAGE}

    def survey(self) -> tuple[dict[str, T], dict[str, str]]:
        """Loads every name. Returns those that work, and the error of each that does not."""
        working, broken = {}, {}
        for name in self:
            try:
                working[name] = self.load(name)
            except InputError as error:
                broken[name] = str(error)
        return working, broken
