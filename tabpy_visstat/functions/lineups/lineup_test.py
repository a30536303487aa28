"""The p-value of viewers' picks from a lineup."""

import numpy as np

from tabpy_visstat.calls import pictures
from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP, NON_NEGATIVE, SET, Column, Role
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import Advice, InputError, refuse_where
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.options import choice, level, number, whole
from tabpy_visstat.calls.outputs import GROUPS, ROWS, per_group
from tabpy_visstat.functions.lineups.arguments import PANELS
from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.lineups.visual_p import VisualTest, estimate_alpha, visual_test

FEWEST_NULL_PICKS = 10
FALLBACK_ALPHA = 0.1
DOUBTFUL_ALPHA = 0.01
MOST_PICKS = 10_000_000
QUICK_PICKS = 5_000
# Shares of a vote, such as thirds, may arrive rounded.
SHARE_TOLERANCE = 0.02

PICKS = Column(
    "picks",
    "The number of viewers who picked the panel.",
    NON_NEGATIVE,
    Role.TOTAL,
    required=True,
)
IS_TARGET = Column("is_target", "Whether the panel is a target.", SET, required=True)
TARGETS = whole("targets", "The number of target panels.", 1, 1, 99)
METHOD = choice("method", "The distribution of the target's picks.", "beta-binomial", "binomial")
ALPHA = number(
    "alpha",
    "How evenly null panels draw picks; by default estimated. Not the significance level.",
    None,
    "a number from 0.0001 to 1,000,000,000",
    lambda alpha: 1e-4 <= alpha <= 1e9,
)
CONFIDENCE = level("confidence", "One minus the significance level of `critical_picks`.")


class LineupTest(Analysis):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.null_panels = call[PANELS] - call[TARGETS]
        if self.null_panels < 1:
            raise InputError("targets must be fewer than panels.")
        if call[METHOD] == "binomial" and ALPHA in call:
            raise InputError(
                "alpha belongs to the beta-binomial method; it is not the significance level. "
                "Leave it out, and use confidence to set the level."
            )
        self.picks = np.nan_to_num(call[PICKS])
        self.flagged = self.groups.sum(call[IS_TARGET])
        total = self.groups.sum(self.picks)
        self.n = np.rint(total)
        self._refuse_wrong_marks(total)
        self.target_picks = self.groups.sum(self.picks * call[IS_TARGET])
        self.hits = np.minimum(np.floor(self.target_picks + SHARE_TOLERANCE), self.n)
        self.detection_rate = self.target_picks / total

    def _refuse_wrong_marks(self, total: Floats) -> None:
        call, groups = self.call, self.groups
        if total.sum() > MOST_PICKS:
            raise InputError(
                f"picks adds up to more than the limit of {MOST_PICKS:,}. Pass the number of "
                "viewers who picked each panel."
            )
        refuse_where(
            call[IS_TARGET] & groups.expand(self.flagged > call[TARGETS]),
            f"is_target is true on more {call.noun}s than targets, which is {call[TARGETS]}, from "
            f"{{mark}}. Make each {call.noun} one panel, pass group for several lineups, or raise "
            "targets.",
        )
        others = ~call[IS_TARGET] & ~np.isnan(call[PICKS])
        refuse_where(
            others & groups.expand(groups.sum(others) > self.null_panels),
            f"the lineup of {{mark}} has more {call.noun}s that are not targets than its "
            f"{self.null_panels} null panels. Make each {call.noun} one panel, check is_target and "
            "panels, or pass group for several lineups.",
        )
        refuse_where(
            (np.floor(self.picks) < self.picks)
            & groups.expand(np.abs(total - self.n) > SHARE_TOLERANCE),
            "picks must add up to a whole number of viewers in each lineup, but a fraction at "
            "{mark} leaves part of a vote.",
            Advice("Pass each panel's number of picks.", view="Aggregate it with SUM, not AVG."),
        )

    @cached_property
    def estimable(self) -> np.ndarray:
        return (self.n - self.hits >= FEWEST_NULL_PICKS) & (self.null_panels > 1)

    @cached_property
    def alpha(self) -> Floats:
        call, groups = self.call, self.groups
        if call[METHOD] == "binomial":
            return np.full(groups.size, np.inf)
        alpha = np.full(groups.size, call[ALPHA] or FALLBACK_ALPHA)
        if call[ALPHA] is None and self.estimable.any():
            picked = groups.sum(~call[IS_TARGET] & (self.picks >= 1 - SHARE_TOLERANCE))
            alpha[self.estimable] = estimate_alpha(
                picked[self.estimable], (self.n - self.hits)[self.estimable], self.null_panels
            )
        return alpha

    @cached_property
    def test(self) -> VisualTest:
        call, hits, picks = self.call, self.hits.astype(np.intp), self.n.astype(np.intp)
        p, critical = visual_test(
            hits, picks, self.alpha, call[PANELS], call[TARGETS], 1 - call[CONFIDENCE]
        )
        return VisualTest(np.where(picks > 0, p, np.nan), critical)

    def explain(self, notes: Notes) -> None:
        call, some = self.call, self.n > 0
        notes.null_inputs({"picks": np.isnan(call[PICKS])})
        notes.groups(~some, "There are no picks.")
        notes.groups(some & (self.flagged == 0), "No panel is the target, so it has no picks.")
        if call[METHOD] != "binomial" and call[ALPHA] is None:
            notes.groups(
                some & ~self.estimable,
                f"alpha is taken as {FALLBACK_ALPHA}: estimating it needs {FEWEST_NULL_PICKS} "
                "picks of null panels, and two such panels.",
            )
            notes.groups(
                self.alpha < DOUBTFUL_ALPHA,
                "The null picks fall on very few panels, so alpha is unreliable and p is large. "
                "A null panel may stand out: try another seed.",
            )
        notes.groups(
            some & np.isnan(self.test.critical),
            "With these viewers and panels, no number of target picks is significant.",
        )
        if call.size == 1:
            notes.groups(some, "The other panels are taken to have no picks.")


FUNCTION = Function[LineupTest](
    name="lineup_test",
    guide="lineups",
    question="Did viewers spot the real chart?",
    keywords="visual inference p-value picks",
    summary="The chance that viewers would pick the target this often if it were a null panel.",
    details=f"""
        A mark is a panel with its number of picks, and `n` is the number of picks. Panels with no
        picks may be absent, the target too. With several `targets`, a pick of any counts. A viewer
        who picks several panels may share one vote among them; the targets' total is rounded down.

        When everyone sees the same lineup, some null panels draw more picks than others. The
        beta-binomial method (VanderPlas, Roettger, Cook and Hofmann 2021) allows for that through
        `alpha`: the smaller it is, the more the picks bunch. Unless given, it is estimated from the
        number of null panels with at least one pick, between 0.0001 and 1. With fewer than
        {FEWEST_NULL_PICKS} picks of null panels it is {FALLBACK_ALPHA}.

        Use the binomial method only if each viewer saw different data; otherwise its p is too
        small. A call may hold {MOST_PICKS:,} picks.
    """,
    analysis=LineupTest,
    columns=(
        PICKS,
        IS_TARGET,
        GROUP,
    ),
    options=(
        PANELS,
        TARGETS,
        METHOD,
        ALPHA,
        CONFIDENCE,
    ),
    own_outputs=(
        per_group("p", "The chance of at least this many target picks.", lambda a: a.test.p),
        per_group("alpha", "The alpha used; null with the binomial method.", lambda a: a.alpha),
        per_group("target_picks", "The picks of the targets.", lambda a: a.target_picks),
        per_group(
            "critical_picks",
            "The fewest of these `n` picks that the targets need for significance.",
            lambda a: a.test.critical,
            type=int,
        ),
        per_group(
            "detection_rate",
            "The share of the picks that the targets got.",
            lambda a: a.detection_rate,
        ),
    ),
    default_output="p",
    tables=(ROWS, GROUPS),
    picture=pictures.Picture(
        (
            pictures.Bars(
                title="Viewers who picked the target",
                axis="Share of the picks",
                value="detection_rate",
                percent=True,
                tooltip=("p", "n"),
            ),
        ),
        ("The target got {detection_rate:%} of {n} picks ({p:p}).",),
        "The viewers must have picked independently, without having seen the data.",
    ),
    examples=(
        {"picks": [14, 9, 6, 3, 2, 1, 1], "is_target": [True] + [False] * 6},
        {"picks": [12, 6, 4, 8], "is_target": [0, 1, 1, 0], "targets": 2, "alpha": 0.1},
        {
            "picks": [3, 1, 2, 0, 4],
            "is_target": [True, False, False, True, False],
            "group": ["a", "a", "a", "b", "b"],
            "panels": 12,
            "method": "binomial",
        },
    ),
    formula={"picks": "[Picks]", "is_target": "[Is Target]"},
    one_row="one panel of the lineup",
    quick=lambda call, output: bool(np.nansum(call[PICKS]) <= QUICK_PICKS),
)
