"""The largest calls that cox takes, each set so that it ends well within the time-out."""

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.limits import MOST_TERMS
from tabpy_visstat.stats.survival.cox_exact import exact_work
from tabpy_visstat.stats.survival.efron import node_count
from tabpy_visstat.stats.survival.risk_sets import RiskSets

MOST_COEFFICIENTS = 100_000
MOST_CELLS = 50_000_000
MOST_LATE_ROWS, MOST_LATE_CELLS = 2_000_000, 20_000_000
MOST_EXACT_TIES = 100
MOST_EXACT_WORK = 50_000_000
# Efron's method works out each tie at some nodes: at most about 300, however large the tie.
MOST_EFRON_NODES, MOST_EFRON_WORK = 8_000_000, 100_000_000

LIMITS = f"""
        Size limits: {MOST_TERMS} terms. A model of 10 terms takes {MOST_COEFFICIENTS // 10:,}
        groups and {MOST_CELLS // 10:,} rows, and one of 100 a tenth as many. With `entry`, or
        `subject` and `start`, it takes {MOST_LATE_ROWS:,} rows, and fewer past 10 terms. Efron's
        method takes any number of tied events at up to 25,000 different times, or fewer past 12
        terms. Exact ties are for small studies: no `weight` or `subject`, and at most
        {MOST_EXACT_TIES} events at one time. With 50 at one time, they take 100,000 subjects with 3
        terms, or 15,000 with 10, and far fewer with `entry`. A larger call is refused at once.
        Near these limits, a fit that is slow to converge is given up sooner: null, with a note.
"""


def refuse_too_large(call: Call, sets: RiskSets, terms: int, ties: str) -> None:
    if call.groups.size > (most_groups := MOST_COEFFICIENTS // max(terms, 1)):
        raise InputError(
            f"{call.groups.size:,} groups is past the limit of {most_groups:,}, as each gets a "
            "model of its own.",
            remedy="To share the coefficients, pass the field as strata.",
        )
    if (cells := call.size * terms) > MOST_CELLS:
        raise InputError(
            f"{call.noun}s times terms come to {cells:,}, past the limit of {MOST_CELLS:,}.",
            remedy="Each category is a term: group rare ones, or aggregate and pass count.",
        )
    most_late = min(MOST_LATE_ROWS, MOST_LATE_CELLS // max(terms, 1))
    if sets.entry_step is not None and sets.entry_step.size > most_late:
        raise InputError(
            f"{sets.entry_step.size:,} {call.noun}s is past the limit of {most_late:,} for "
            f"{terms} terms, where some enter late.",
            remedy="Fit a sample of the subjects, with train, or use fewer terms.",
        )
    if ties == "efron":
        _refuse_too_many_ties(sets, terms)
    elif ties == "exact":
        _refuse_too_large_for_exact(sets, terms)


def _refuse_too_many_ties(sets: RiskSets, terms: int) -> None:
    most = min(MOST_EFRON_NODES, MOST_EFRON_WORK // max(terms, 1))
    # There are never more nodes than events, which are quicker to count.
    if sets.events.sum() > most and node_count(sets.events[sets.events > 1]) > most:
        raise InputError(
            "there are too many different times with tied events for Efron's method.",
            remedy="Round the times, or use ties='breslow'.",
        )


def _refuse_too_large_for_exact(sets: RiskSets, terms: int) -> None:
    if sets.events.max() > MOST_EXACT_TIES:
        problem = f"ties='exact' allows at most {MOST_EXACT_TIES} events at one time in a stratum."
    elif exact_work(sets, terms) > MOST_EXACT_WORK:
        problem = "there are too many subjects, terms and tied events for ties='exact'."
    else:
        return
    raise InputError(problem, remedy="Use ties='efron', which is close to it.")
