"""The time and event arguments that every survival function takes."""

from dataclasses import replace

from tabpy_visstat.calls import options
from tabpy_visstat.calls.arguments import Rule, excludes, needs
from tabpy_visstat.calls.columns import (
    CATEGORY,
    INSTANT,
    NON_NEGATIVE,
    Column,
)
from tabpy_visstat.calls.pictures import Clock
from tabpy_visstat.calls.values.dates import SECONDS_IN
from tabpy_visstat.functions.survival.status import STATUS_COLUMNS, STATUS_OPTIONS, STATUS_RULES

TIME = Column(
    "time", "How long the subject lasted, or has lasted so far, such as a tenure.", NON_NEGATIVE
)
START = Column("start", "With `end`, in place of `time`: when follow-up began.", INSTANT)
END = Column(
    "end",
    "When follow-up ended. Null, or a code such as 9999-12-31, means that it still goes on.",
    INSTANT,
)
AS_OF = Column(
    "as_of",
    "When the data was taken. A subject with a null or later `end` counts as live until then. "
    "Among times of day, a date includes that whole day.",
    INSTANT,
    constant=True,
    asked_with=END,
    prompt="When was the data taken? Enter a date, as 2024-12-31, or today.",
)
ENTRY = Column(
    "entry",
    "Late entry: how long after its start the subject came under observation, or the date.",
    INSTANT,
    constant=True,
)
UNIT = replace(
    options.choice(
        "unit",
        "The unit of times worked out from dates. A year is 365.25 days, and a month a twelfth.",
        *SECONDS_IN,
    ),
    asked_with=END,
)

SURVIVAL_COLUMNS = (
    TIME,
    *STATUS_COLUMNS,
    START,
    END,
    AS_OF,
    ENTRY,
)
SURVIVAL_OPTIONS = (
    *STATUS_OPTIONS,
    UNIT,
)
AT = Column(
    "at",
    "The time at which to read the curve; by default the mark's own.",
    NON_NEGATIVE,
    constant=True,
)
INTERVAL = options.choice("interval", "The scale of the curve's limits.", "log-log", "log", "plain")
STRATA = Column("strata", "Gives each value its own baseline, with shared coefficients.", CATEGORY)
WEIGHT = Column(
    "weight",
    "The sampling weight of each of the mark's subjects. Errors are robust. For a number of "
    "subjects, use `count`.",
    NON_NEGATIVE,
)
SUBJECT = Column(
    "subject",
    "Who the row is about, where one has several. Errors are robust, and rows with `start` count "
    "from the subject's first start.",
    CATEGORY,
)

CLOCK_RULES = (
    excludes(TIME, START, "Pass a duration as time, or start with end. Late entry is entry."),
    needs(START, END, "For a duration, pass time instead."),
    needs(END, START, "For a duration, pass time instead."),
    needs(AS_OF, END, "It says when subjects with a null end were last seen."),
    needs(UNIT, START, "It is for dates; a time keeps the unit that it has."),
)
NEEDS_A_TIME = Rule(
    lambda given: not given.any(TIME, START), "pass either time, or start and end.", argument=TIME
)
COMBINATION_RULES = (*CLOCK_RULES, *STATUS_RULES)
SURVIVAL_RULES = (*COMBINATION_RULES, NEEDS_A_TIME)
ONE_SUBJECT = "one subject, such as a customer or a machine"
CLOCK = Clock(TIME, START, END, AS_OF, UNIT, AT, subject=SUBJECT)
CENSORING_CAVEAT = (
    "This assumes that those whose follow-up stopped early were at the same risk as the rest."
)
