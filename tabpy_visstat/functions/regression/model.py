"""What every model with predictors shares: its options, its results by term, and their notes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.arguments import needs
from tabpy_visstat.calls.columns import CATEGORY, GROUP, Column
from tabpy_visstat.calls.errors import listed
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.options import CONFIDENCE
from tabpy_visstat.calls.outputs import Field, Getter, Output, Per, Rows, Table
from tabpy_visstat.calls.predictors import PREDICTOR_OPTIONS, TERM
from tabpy_visstat.calls.values.categories import Categories
from tabpy_visstat.functions.core.sides import ESTIMATE, LOWER, UPPER
from tabpy_visstat.functions.regression.design import (
    BASELINE,
    INTERACTIONS,
    SPLINE_DF,
    SPLINES,
    Design,
)
from tabpy_visstat.stats.core.arrays import Bools, Floats, all_of, any_of
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups, selection
from tabpy_visstat.stats.regression.wald import Coefficients

MODEL_OPTIONS = (*PREDICTOR_OPTIONS, BASELINE, INTERACTIONS, SPLINES, SPLINE_DF, TERM, CONFIDENCE)
MODEL_RULES = (needs(SPLINE_DF, SPLINES, "Name the predictors that may curve."),)
SUBJECT = Column(
    "subject", "Who the row is about, where one has several. Errors then allow for that.", CATEGORY
)

UNSCORED = (
    "It cannot be scored: a predictor is null, is a category that no training row has, "
    "or has no finite coefficient."
)
# Its exponential is about 1e100.
LARGEST_LOG_RATIO = 230
MOST_TERMS_NAMED = 20
FEW_SUBJECTS = 30


def by_side(value: Floats, margin: Floats) -> Floats:
    """An estimate with its limits, to be indexed by ESTIMATE, UPPER or LOWER."""
    return np.array([value, value + margin, value - margin])


class Ratios(NamedTuple):
    """Indexed by side. Those that are too `extreme` to mean anything are null."""

    values: Floats
    extreme: Bools

    @classmethod
    def of(cls, logs: Floats) -> "Ratios":
        values, extreme = np.exp(logs), np.abs(logs) > LARGEST_LOG_RATIO
        values[extreme] = np.nan
        return cls(values, extreme)

    @classmethod
    def null(cls, like: Floats) -> "Ratios":
        return cls(like * np.nan, np.zeros(like.shape, bool))


class TermModel(Analysis):
    """A subclass sets `design` and supplies `coefficients`. Arrays are groups by columns."""

    design: Design

    @cached_property
    def coefficients(self) -> Coefficients:
        raise NotImplementedError

    @cached_property
    def clusters(self) -> Groups | None:
        """Each mark's subject, within its group."""
        return self.call.grouped_by(GROUP, SUBJECT) if SUBJECT in self.call else None

    def nulls(self, *columns: Column[Categories]) -> dict[str, Bools]:
        """The null marks of each predictor that has any, and of the columns that were given."""
        null = {p.name: p.null for p in self.call.predictors if p.has_nulls}
        for column in columns:
            if column in self.call:
                # In a table, a predictor may have the same name.
                null[column.name] = self.call[column].null | null.get(column.name, False)
        return null

    @cached_property
    def coefs(self) -> Floats:
        """Indexed by side."""
        return by_side(self.coefficients.value, self.coefficients.margin(self.call[CONFIDENCE]))

    @cached_property
    def ratios(self) -> Ratios:
        return Ratios.of(self.coefs)

    def own_ratios(self) -> Ratios:
        return self.ratios

    @cached_property
    def lacks_errors(self) -> Bools:
        """The groups with a finite coefficient that has no standard error."""
        return np.logical_or.reduce(self.coefficients.finite & np.isnan(self.coefficients.se), 1)

    def explain_fit(self, notes: Notes) -> None:
        """The reasons that bear on the terms."""

    def explain_summaries(self, notes: Notes) -> None:
        """Those that are about a group's other results. The table of terms skips this."""

    def explain(self, notes: Notes) -> None:
        self.explain_fit(notes)
        self.explain_summaries(notes)

    def terms_notes(self) -> Notes:
        notes = Notes(self.call, self.groups)
        self.explain_fit(notes)
        return notes

    @cached_property
    def factor_p(self) -> Floats:
        p = self.coefficients.p.copy()
        for effect in self.design.effects:
            if effect.width > 1:
                joint = self.coefficients.joint_p(self.design.columns_of(effect))
                p[:, effect.columns] = joint[:, np.newaxis]
        return p

    def of_term(self, values: Floats, shared: bool = False) -> Floats:
        """Each group's value for `term`. If all of a predictor's terms have a `shared` value, it
        need name only the predictor."""
        if not shared:
            self.design.refuse_several_terms()
        chosen = self.design.chosen
        return np.fmax.reduce(np.where(chosen, values, np.nan), axis=1, initial=np.nan)

    def name_terms(self, notes: Notes, where: Bools, text: str) -> None:
        """A note for each group with any such term, whose names replace the {} in `text`."""
        if any_of(where) and any_of(where := where & self.design.present):
            _note_names(notes, where, self.design.names, text)

    def explain_terms(self, notes: Notes, fitted: Bools, infinite: str, *ratios: Ratios) -> None:
        """`infinite` says why a coefficient has no finite value, and what to do about it.
        `ratios` are those of the model's `ratio_outputs`."""
        design, coefficients, fitted = self.design, self.coefficients, fitted[:, np.newaxis]
        for name, lacking in design.absent_baselines.items():
            notes.groups(
                lacking,
                f"No training {self.call.noun} has the baseline category of {name}. Check its "
                "spelling and the filters, or choose another baseline.",
            )
        if not (all_of(coefficients.kept) and all(effect.width for effect in design.effects)):
            self._explain_dropped(notes, fitted)
        if not all_of(coefficients.finite):
            unbounded = coefficients.kept & ~coefficients.finite & fitted
            self.name_terms(notes, unbounded, f"No finite coefficient for {{}}: {infinite}")
        if any(any_of(each.extreme) for each in ratios):
            self.name_terms(
                notes,
                np.logical_or.reduce(np.concatenate([each.extreme for each in ratios])),
                "The ratio of {}, or a limit, is too extreme: rescale or centre the predictors.",
            )
        for effect in design.effects:
            if effect.width > 1:
                untested = ~np.isnan(coefficients.se) & np.isnan(self.factor_p)
                notes.groups(
                    np.logical_or.reduce(untested[:, effect.columns], axis=1),
                    f"The terms of {effect.name} cannot be tested together.",
                )
        if TERM in self.call:
            absent = fitted[:, 0] & ~design.chosen.any(axis=1)
            notes.groups(absent, "This fit has no such term: it is absent, or is the baseline.")

    def _explain_dropped(self, notes: Notes, fitted: Bools) -> None:
        design = self.design
        termless = np.transpose([~design.present[:, e.columns].any(axis=1) for e in design.effects])
        dropped = np.hstack([termless, design.present & ~self.coefficients.kept]) & fitted
        if dropped.any():
            effects = np.array([effect.name for effect in design.effects], object)
            names = np.hstack([np.broadcast_to(effects, termless.shape), design.names])
            _note_names(notes, dropped, names, "Constant or collinear, and so left out: {}.")


def note_few_subjects(notes: Notes, with_errors: Bools, subjects: np.ndarray) -> None:
    notes.groups(
        with_errors & (subjects < FEW_SUBJECTS),
        f"With fewer than {FEW_SUBJECTS} subjects, the errors tend to be too small.",
    )


def _note_names(notes: Notes, where: Bools, names: np.ndarray, text: str) -> None:
    group, _ = np.nonzero(where)
    of_groups: dict[int, list[str]] = {}
    for at, name in zip(group.tolist(), names[where].tolist(), strict=True):
        of_groups.setdefault(at, []).append(name)
    alike: dict[tuple[str, ...], list[int]] = {}
    for at, own in of_groups.items():
        alike.setdefault(tuple(own), []).append(at)
    for shared, groups in alike.items():
        more = len(shared) - MOST_TERMS_NAMED
        shown = [*shared[:MOST_TERMS_NAMED], f"{more} more"] if more > 0 else shared
        notes.groups(np.array(groups), text.format(listed(shown)))


Model = TypeVar("Model", bound=TermModel, contravariant=True)


@dataclass(frozen=True, eq=False)
class TermOutput(Output[Model]):
    of_terms: Getter[Model] = field(kw_only=True)


def term_output(
    name: str,
    doc: str,
    of_terms: Getter[Model],
    shared: bool = False,
    check: Callable[[Model], None] | None = None,
) -> TermOutput[Model]:
    """`of_terms` gives groups by columns."""

    def get(model: Model) -> Floats:
        return model.of_term(of_terms(model), shared)

    return TermOutput(name, doc, get=get, per=Per.TERM, check=check, of_terms=of_terms)


def coef_output(doc: str) -> TermOutput[TermModel]:
    return term_output("coef", doc, lambda model: model.coefficients.value)


def ratio_outputs(
    name: str,
    doc: str,
    ratios: Callable[[Model], Ratios],
    prefix: str = "",
    check: Callable[[Model], None] | None = None,
) -> tuple[TermOutput[Model], ...]:
    """A ratio and its limits, which are named `prefix` + lower and upper."""

    def output(name: str, doc: str, side: int) -> TermOutput[Model]:
        return term_output(name, doc, lambda model: ratios(model).values[side], check=check)

    return (
        output(name, doc, ESTIMATE),
        output(f"{prefix}lower", f"The lower confidence limit of `{name}`.", LOWER),
        output(f"{prefix}upper", f"The upper confidence limit of `{name}`.", UPPER),
    )


WALD_OUTPUTS: tuple[TermOutput[TermModel], ...] = (
    term_output("se", "The standard error of `coef`.", lambda model: model.coefficients.se),
    term_output("z", "`coef` over `se`.", lambda model: model.coefficients.z),
    term_output("p", "The two-sided p-value for no effect.", lambda model: model.coefficients.p),
    term_output("coef_lower", "The lower confidence limit of `coef`.", lambda m: m.coefs[LOWER]),
    term_output("coef_upper", "The upper confidence limit of `coef`.", lambda m: m.coefs[UPPER]),
    term_output(
        "factor_p",
        "The Wald p-value of all the terms of this predictor, or of this interaction, together. "
        "`term` need name no category.",
        lambda model: model.factor_p,
        shared=True,
    ),
)
TERM_NAME = Field("term", "The name of the term.", str)


def _term_rows(model: Model, outputs: Sequence[TermOutput[Model]]) -> Rows:
    present = model.design.present
    group, rows = present.nonzero()[0], selection(present.ravel())
    values = {output.name: output.of_terms(model).ravel()[rows] for output in outputs}
    values["term"] = model.design.names.ravel()[rows]
    shared = {"n": model.n[group], "note": model.terms_notes().per_group()[group]}
    return Rows(values | shared, model.groups.first[group])


def terms_table(
    outputs: Sequence[TermOutput[Model]], keys: tuple[Column[object], ...] = (GROUP,)
) -> Table[Model]:
    fields: tuple[Field | str, ...] = (TERM_NAME, *(output.name for output in outputs), "n", "note")
    doc = "One row for each coefficient."
    return Table("terms", doc, keys, fields, lambda model: _term_rows(model, outputs))
