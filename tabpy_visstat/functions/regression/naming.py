"""What users type about terms: 'x2=Gold', 'x1*x2', 'x1=spline 2'. It is matched, never run."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tabpy_visstat.calls import options
from tabpy_visstat.calls.errors import Advice, InputError, quoted
from tabpy_visstat.calls.limits import MOST_TERMS
from tabpy_visstat.calls.predictors import Predictor, predictors_named
from tabpy_visstat.calls.values.categories import Categories
from tabpy_visstat.stats.core.caching import cached_property

ABSENT_LEVEL = -1
MOST_IN_A_PRODUCT = 3
LONGEST_TEXT = 10_000


class Part(NamedTuple):
    """A predictor's position, with the code of a category or the number of a spline's column."""

    predictor: int
    level: int | None = None


# A product of parts, in the order of the predictors. The intercept has none.
Term = tuple[Part, ...]


def spline_labels(df: int) -> list[str]:
    return [f"spline {at + 1}" for at in range(df)]


class Names:
    """Reads the options that name predictors. `splines` are the positions of those that bend."""

    def __init__(self, predictors: Sequence[Predictor], splines: Collection[int], df: int) -> None:
        self._predictors, self._splines, self._df = predictors, splines, df

    @cached_property
    def _words(self) -> set[str]:
        return {options.word(name) for p in self._predictors for name in (p.name, p.argument)}

    def term(self, text: str, argument: str) -> Term:
        parts = [self._part(piece, argument) for piece in self._pieces(text, "*")]
        return tuple(sorted(parts, key=lambda part: part.predictor))

    def baselines(self, texts: Sequence[str]) -> dict[int, int | None]:
        chosen: dict[int, int | None] = {}
        for text in (piece for each in texts for piece in self._pieces(each, ",")):
            at, level = self._part(text, "baseline") if "=" in text else (None, None)
            if at is None or at in self._splines or (level is None and not self._is_empty(at)):
                raise InputError(
                    f"baseline must look like 'x2=Silver', not {quoted(text)}.",
                    remedy=Advice("", page="Put the predictor first, as in [Plan]=Silver."),
                    argument="baseline",
                )
            if chosen.setdefault(at, level) != level:
                name = self._predictors[at].name
                raise InputError(f"baseline names two categories of {name}. Keep one.")
        return chosen

    def interactions(self, texts: Sequence[str]) -> list[tuple[int, ...]]:
        """As in R, a product of three brings its three pairs with it."""
        products: list[tuple[int, ...]] = []
        for text in (
            piece for each in texts[: MOST_TERMS + 1] for piece in self._pieces(each, ",")
        ):
            term = self.term(text, "interactions")
            own = tuple({part.predictor: 0 for part in term if part.level is None})
            if not 2 <= len(own) == len(term) <= MOST_IN_A_PRODUCT:
                raise InputError(
                    f"interactions must name two or three different predictors, as 'x1*x2', not "
                    f"{quoted(text)}.",
                    remedy="For a curve in one predictor, use splines.",
                )
            products += [own[:2], own[::2], own[1:], own] if own[2:] else [own]
        return sorted(dict.fromkeys(products), key=len)

    def _is_empty(self, at: int) -> bool:
        return bool(self._predictors[at].null.all())

    def _part(self, text: str, argument: str) -> Part:
        name, level = self._name_and_level(text) or text.partition("=")[::2]
        named = predictors_named(self._predictors, [name])
        if len(named) != 1:
            raise InputError(f"{argument} must name one predictor, not {quoted(text)}.")
        at = named.pop()
        values = self._predictors[at].values
        if not level.strip() or self._is_empty(at):
            return Part(at)
        if at in self._splines:
            if options.word(level) not in (labels := spline_labels(self._df)):
                raise InputError(
                    f"{argument} {quoted(text)} is not a term of the spline.",
                    remedy=f"Those are '{name.strip()}={labels[0]}' and so on, up to {self._df}.",
                )
            return Part(at, labels.index(options.word(level)))
        if not isinstance(values, Categories):
            raise InputError(
                f"{argument} {quoted(text)} names a category, but {name.strip()} is continuous. "
                f"Add categorical={name.strip()!r}, or leave out the part from '='."
            )
        code = values.find(level, argument)
        return Part(at, ABSENT_LEVEL if code is None else code)

    def _name_and_level(self, text: str) -> tuple[str, str] | None:
        """Split after the longest predictor's name: a column may be called 'Age >= 65'."""
        ends = [at for at, letter in enumerate(text + "=") if letter == "="]
        end = next((at for at in reversed(ends) if options.word(text[:at]) in self._words), None)
        return None if end is None else (text[:end], text[end + 1 :])

    def _pieces(self, text: str, mark: str) -> Iterator[str]:
        """Split 'x1=a,x2=b' and 'x1*x2', but not 'x1=Paris, Texas' or a name such as 'W*H'."""
        if len(text) > LONGEST_TEXT:
            raise InputError(f"{quoted(text)} is too long to name terms.")
        piece, *others = text.split(mark)
        for at, other in enumerate(others):
            if self._is_whole(piece, mark.join(others[at:]), mark):
                yield piece
                piece = other
            else:
                piece += mark + other
        yield piece

    def _is_whole(self, piece: str, rest: str, mark: str) -> bool:
        """Whether the `mark` after `piece` divides two terms, and is not in a name or category."""
        if any(self._spans(piece + mark + rest, name, len(piece)) for name in self._words):
            return False
        if not (self._name_and_level(piece) or ("", ""))[1]:
            return True
        follows = ("=",) if mark == "," else ("=", "*", "")
        rest = options.word(rest)
        return any(
            rest.startswith(name) and rest[len(name) :].lstrip()[:1] in follows
            for name in self._words
        )

    @staticmethod
    def _spans(text: str, name: str, cut: int) -> bool:
        """Whether `name` occurs across the position `cut`."""
        start = max(cut - len(name) + 1, 0)
        return name in text[start : cut + len(name)].casefold()
