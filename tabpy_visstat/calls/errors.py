"""Refusals, as records that each edge of the product words for its own reader.

They give a bad value's position and never the value, because servers log errors.
"""

import difflib
from collections.abc import Iterable
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tabpy_visstat.stats.core.arrays import Bools

LONGEST_QUOTE = 60
MOST_CHOICES_LISTED = 40


class Edge(Enum):
    """Where a message is read."""

    VIEW = auto()  # a calculated field, or lists in Python
    TABLE = auto()  # a Table Extension, Prep, or a table in Python
    FILE = auto()
    PAGE = auto()

    @property
    def noun(self) -> str:
        return "mark" if self is Edge.VIEW else "row"


class Advice(NamedTuple):
    """What to do, with other words for the edges where the usual ones would not help."""

    usual: str
    view: str | None = None
    file: str | None = None
    page: str | None = None


def advised(text: str, remedy: str | Advice, edge: Edge) -> str:
    if isinstance(remedy, Advice):
        own = {Edge.VIEW: remedy.view, Edge.FILE: remedy.file, Edge.PAGE: remedy.page}.get(edge)
        remedy = remedy.usual if own is None else own
    return f"{text} {remedy}" if remedy else text


class InputError(ValueError):
    """A wrong formula or command. `{mark}` in the problem stands for the place of `position`."""

    def __init__(
        self,
        problem: str,
        position: int | None = None,
        remedy: str | Advice = "",
        argument: str | None = None,
    ) -> None:
        super().__init__(problem)
        self.problem = problem
        self.position = position
        self.remedy = remedy
        self.argument = argument
        self.endpoint: str | None = None
        self.edge = Edge.VIEW

    def worded(self, edge: Edge, place: str | None = None) -> str:
        """`place` names the position in the edge's own terms, such as a file's line."""
        problem = self.problem
        if self.position is not None:
            problem = problem.replace("{mark}", place or f"{edge.noun} {self.position + 1}")
        return advised(problem, self.remedy, edge)

    def __str__(self) -> str:
        text = self.worded(self.edge)
        return f"{self.endpoint}: {text}" if self.endpoint else text


def refuse_where(
    bad: "Bools", problem: str, remedy: str | Advice = "", argument: str | None = None
) -> None:
    """Refuse the call if any mark is bad; `{mark}` in the problem names the first."""
    if bad.size and bad.item(first := bad.argmax()):
        raise InputError(problem, int(first), remedy, argument)


def quoted(word: object) -> str:
    """A word from the formula, safe to repeat in a message."""
    text = str(word)
    return repr(text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + "...")


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    *others, last = words
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def unknown(what: str, word: object, choices: Iterable[str]) -> str:
    """Say that `word` is not one of the choices, and suggest the nearest."""
    by_lower_case = {choice[:LONGEST_QUOTE].lower(): choice for choice in choices}
    text = f"there is no {what} {quoted(word)}."
    near = difflib.get_close_matches(str(word)[:LONGEST_QUOTE].lower(), by_lower_case, n=1)
    if near:
        text += f" Did you mean {quoted(by_lower_case[near[0]])}?"
    if 0 < len(by_lower_case) <= MOST_CHOICES_LISTED:
        text += f" Choose from {listed(by_lower_case.values(), 'or')}."
    return text
