"""Arguments with a value for each mark. A kind says how one is read, a role how it is summed up."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic

from tabpy_visstat.calls.arguments import Argument, Value_co
from tabpy_visstat.calls.values.categories import categories
from tabpy_visstat.calls.values.dates import instants
from tabpy_visstat.calls.values.flags import flags, membership
from tabpy_visstat.calls.values.numbers import counts, non_negative, numbers, tallies
from tabpy_visstat.calls.values.raw import Values


class Holds(Enum):
    """What a column's cells are, for a reader of files."""

    CATEGORIES = auto()
    NUMBERS_OR_CATEGORIES = auto()
    STATUSES = auto()  # flags, or any values of which an option names one
    FLAGS = auto()
    INSTANTS = auto()
    NUMBERS = auto()


class Role(Enum):
    """How a mark's rows give the argument. Formulas and their layout checks follow from it."""

    KEY = auto()  # the same on all of them
    MEASURE = auto()  # their mean
    SPREAD = auto()  # the measure's SD
    TOTAL = auto()  # their sum
    AMOUNT = auto()  # their sum, where the function adds up its marks in the same way
    COUNT = auto()  # how many have a known outcome
    ROWS = auto()  # how many there are
    TALLY = auto()  # how many have the outcome
    OUTCOME = auto()  # the same, but its name may also stand for a flag on each row
    STATUS = auto()  # a flag or value on each row, which a formula turns into the TALLY
    OTHER_STATUS = auto()  # the status of the rows without the outcome, if they share one


class Learning(Enum):
    """Why a function learns from a set of rows."""

    TO_PREDICT = auto()  # other rows need no outcome
    TO_COMPARE = auto()  # other rows' own values are judged


@dataclass(frozen=True)
class Kind(Generic[Value_co]):
    accepts: str
    read: Callable[[str, Values], Value_co]
    holds: Holds
    json_type: str = "number"


NUMBER = Kind("numbers", numbers, Holds.NUMBERS)
NON_NEGATIVE = Kind("numbers, 0 or more", non_negative, Holds.NUMBERS)
WHOLE = Kind("whole numbers", counts, Holds.NUMBERS, "integer")
TALLY = Kind("whole numbers", tallies, Holds.NUMBERS, "integer")
INSTANT = Kind("dates or numbers", instants, Holds.INSTANTS, "string")
CATEGORY = Kind("any values", categories, Holds.CATEGORIES, "string")
FLAG = Kind("true/false or 0/1", flags, Holds.FLAGS, "boolean")
SET = Kind("true/false or 0/1; null means no", membership, Holds.FLAGS, "boolean")


@dataclass(frozen=True, eq=False)
class Column(Argument[Value_co]):
    kind: Kind[Value_co]
    role: Role = Role.KEY
    constant: bool = False
    """Whether one value may serve all the marks."""
    crossable: bool = False
    """Whether it takes several fields, as group, group2 and so on, or as a list."""
    observed: bool = False
    """For a category: whether it was observed, like a class, and does not just divide rows."""
    pools_marks: bool = False
    """Whether the marks that share its value are combined, so that none is taken as one row."""
    if_a_total: str = ""
    """For a key that may be taken for the total of the `count` rows: what to pass if it is."""
    values_named_by: Argument[object] | None = None
    """For a status: the option that says which of its values is the outcome."""
    nulls_named_by: Argument[object] | None = None
    """For a status: the option that says whether a null is 'unknown' or lacks the outcome."""
    learning: Learning | None = None
    """For a set: that it holds the rows to learn from, so that other rows can be scored."""


GROUP = Column(
    "group",
    "Fits each group separately. Several fields are crossed. Null is a group of its own.",
    CATEGORY,
    crossable=True,
)
