"""Categories: text, numbers and booleans as codes into their sorted labels."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce
from numbers import Real
from typing import Any

import numpy as np

from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.values.raw import Values, factorized, is_null
from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints, any_of
from tabpy_visstat.stats.core.groups import Groups

Label = str | bool | int | float

# What is written for a status that nobody knows. Every formula with event_value carries the list.
UNKNOWN_WORDS = ("unknown", "n/a", "na", "not available", "[not available]", "missing", "?", "-")
FLAG_WORDS = {"true": 1.0, "false": 0.0, "1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0}


@dataclass(frozen=True)
class Categories:
    """`codes` index the sorted `labels`, and are -1 where the value is null."""

    codes: Ints
    labels: list[Label]

    @property
    def null(self) -> Bools:
        return self.codes < 0

    @property
    def names(self) -> list[str]:
        return [label_text(label) for label in self.labels]

    def groups(self) -> Groups:
        """Null is a group of its own, after the others."""
        null = self.null
        if not any_of(null):
            return Groups(self.codes, len(self.labels))
        return Groups(np.where(null, len(self.labels), self.codes), len(self.labels) + 1)

    def lookup(self, per_label: Sequence[float]) -> Floats:
        """Each mark's number for its label, and NaN where it is null."""
        return np.array([*per_label, np.nan])[self.codes]

    def matching(self, word: Label) -> list[int]:
        """The codes of the labels that a user means by `word`, however it is cased or spaced."""
        wanted = _loose(word)
        return [code for code, label in enumerate(self.labels) if _loose(label) == wanted]

    def find(self, word: Label, argument: str) -> int | None:
        """The code of the one label that `word` names, or None if no mark has it."""
        matches = self.matching(word)
        if len(matches) > 1:
            matches = [c for c in matches if label_text(self.labels[c]) == label_text(word)]
            if not matches:
                raise InputError(
                    f"{argument} matches several values. Type it exactly as in the data."
                )
        return matches[0] if matches else None


@dataclass(frozen=True)
class _Grouped(Categories):
    """With groups that are known already."""

    every: Groups

    def groups(self) -> Groups:
        return self.every


def label_text(label: Label) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)


def _loose(label: Label) -> str | float:
    """One spelling for true, "True" and 1, and for "2", 2 and 2.0."""
    if not isinstance(label, str):
        return label
    text = label.strip().casefold()
    if text in FLAG_WORDS:
        return FLAG_WORDS[text]
    try:
        number = int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text
    return text if number != number else number


def as_label(value: Any) -> Label | None:
    """A plain Python value, or None for null. Raises TypeError for a list or an object."""
    if is_null(value):
        return None
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, np.datetime64 | datetime.date):
        import pandas as pd

        return str(pd.Timestamp(value)).removesuffix(" 00:00:00")
    if isinstance(value, int | np.integer):
        return int(value)
    if isinstance(value, Real | Decimal):
        return int(float(value)) if float(value).is_integer() else float(value)
    raise TypeError


def categories(name: str, values: Values) -> Categories:
    """Text is kept as it is: Tableau has already decided which values differ."""
    if (counted := _by_counting(values)) is not None:
        return counted
    try:
        codes, distinct = factorized(values)
        if (ordered := _sorted_at_once(codes, distinct)) is not None:
            return ordered
        labels: list[Any] = [as_label(value) for value in distinct]
    except (TypeError, OverflowError):
        raise InputError(f"{name} must hold one text, number or true/false per mark.") from None
    present = set(labels) - {None}
    texts = [label for label in present if isinstance(label, str)]
    texts = [texts[at] for at in _alphabetical(texts)]
    others = sorted(present.difference(texts))
    if texts and not set(map(label_text, others)).isdisjoint(texts):
        raise InputError(
            f"{name} holds the same value both as text and as a number. Convert it with STR()."
        )
    rank = {label: code for code, label in enumerate(others + texts)}
    recode = np.array([*(rank.get(label, -1) for label in labels), -1], np.intp)
    return Categories(recode[codes], others + texts)


def _by_counting(values: Values) -> Categories | None:
    """Whole numbers in a narrow range need no hashing or sorting."""
    if not (isinstance(values, np.ndarray) and values.dtype.kind == "i" and values.size):
        return None
    least = int(values.min())
    if int(values.max()) - least > values.size:
        return None
    offsets = np.subtract(values, least, dtype=np.intp)
    rows = np.bincount(offsets)
    present = rows.nonzero()[0]
    codes = offsets if present.size == rows.size else ((rows > 0).cumsum() - 1)[offsets]
    return _Grouped(codes, [*(present + least).tolist()], Groups.with_rows(codes, rows[present]))


def _alphabetical(texts: list[str]) -> list[int]:
    """The first text is the default baseline, so "control" must come before "Treatment"."""
    exact = sorted(range(len(texts)), key=texts.__getitem__)
    return sorted(exact, key=[text.casefold() for text in texts].__getitem__)


def _sorted_at_once(codes: Ints, distinct: np.ndarray) -> Categories | None:
    """The usual cases, with no step in Python for each label: IDs have as many labels as marks."""
    labels = distinct.tolist()
    types = {*map(type, labels)} if distinct.dtype.kind in "Oiub" else None
    if types == {str} and all(map(str.strip, labels)):
        order = np.array(_alphabetical(labels))
    elif types in ({int}, {bool}):
        order = np.argsort(np.array(labels))
    else:
        return None
    rank = np.full(len(labels) + 1, -1)
    rank[order] = np.arange(len(labels))
    return Categories(rank.take(codes), distinct[order].tolist())


class Crossed(_Grouped):
    """Several fields as one. It is null where any of them is, and those marks stay apart too."""

    def matching(self, word: Label) -> list[int]:
        return super().matching(", ".join(part.strip() for part in label_text(word).split(",")))


def crossed(parts: Sequence[Categories]) -> Categories:
    """A label such as "East, Gold" for each combination that occurs."""
    if len(parts) == 1:
        return parts[0]
    null = np.logical_or.reduce([part.null for part in parts])
    nulls_last = Groups(null.astype(np.intp), 2)
    every = reduce(Groups.crossed, (part.groups() for part in parts), nulls_last)
    examples = every.first[~null[every.first]]
    names = [np.array(part.names, object)[part.codes[examples]] for part in parts]
    labels: list[Label] = [*map(", ".join, zip(*names, strict=True))]
    return Crossed(np.where(null, -1, every.codes), labels, every)
