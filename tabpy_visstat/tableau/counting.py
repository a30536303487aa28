"""How a formula tells the server about the rows inside each mark: by sums, or by allowing one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from tabpy_visstat.calls.columns import SET, Column, Holds, Role
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import Advice, InputError
from tabpy_visstat.calls.layout import Slip
from tabpy_visstat.calls.options import EACH_OR_TOTAL, FREQUENCY
from tabpy_visstat.tableau import checks, tallies
from tabpy_visstat.tableau.arguments import Typed
from tabpy_visstat.tableau.checks import Check
from tabpy_visstat.tableau.syntax import Expression

# Each gives a row's own value on a mark whose rows share it.
PICKS = ("ATTR", "MIN", "MAX", "AVG", "MEDIAN")
OUTCOMES = (Role.STATUS, Role.OUTCOME, Role.TALLY)


@dataclass(frozen=True)
class Counted:
    sums: Mapping[str, str] = field(default_factory=dict)
    """The expressions of the arguments that are written here."""
    replaced: tuple[str, ...] = ()
    """Typed arguments that those stand for, and that the server does not get."""
    checks: tuple[Check, ...] = ()
    unmixed: tuple[str, ...] = ()
    """Arguments that a mark's rows must share, besides the keys."""
    one_row: Check | None = None
    """Where no sum can stand for several rows, the check that refuses them."""


@dataclass(frozen=True)
class Slots:
    """A formula's typed arguments, by the roles of their columns."""

    function: Function
    typed: Typed
    roles: Mapping[str, Role]

    def declared(self, *roles: Role) -> str | None:
        return next((name for name, role in self.roles.items() if role in roles), None)

    def given(self, *roles: Role) -> str | None:
        return next((name for name in self.typed.fields if self.roles.get(name) in roles), None)

    def field(self, role: Role) -> Expression | None:
        return self.typed.fields.get(self.given(role) or "")

    @property
    def marks_are_rows(self) -> bool:
        given = (column for column in self.function.columns if column.name in self.typed.fields)
        return self.function.marks_are_rows and not any(column.pools_marks for column in given)

    @property
    def observed(self) -> dict[str, Expression]:
        """The data itself, without the fields that only divide, count or score the rows."""
        return {
            column.name: self.typed.fields[column.name]
            for column in self.function.columns
            if column.name in self.typed.fields
            and not (column.constant or column.kind is SET or column.role is Role.COUNT)
            and (column.observed or column.kind.holds is not Holds.CATEGORIES)
        }

    @property
    def on_rows(self) -> tuple[str, Expression] | None:
        """An observed field that is not aggregated, which makes the rows the unit of analysis."""
        return next((item for item in self.observed.items() if not item[1].is_aggregate), None)

    @property
    def frequency(self) -> Expression | None:
        """With count=SUM([N]), each row stands for N."""
        count = self.field(Role.COUNT)
        summed = count.inside("SUM") if count else None
        return summed if summed and summed.fields else None

    @property
    def stated_frequency(self) -> bool | None:
        stated = self.typed.literals.get(FREQUENCY.name)
        return None if stated is None else FREQUENCY.read(stated)


def count_rows(slots: Slots) -> Counted:
    _refuse_two_readings(slots)
    _refuse_total_as_key(slots)
    outcome, measure = slots.given(*OUTCOMES), slots.given(Role.MEASURE)
    if outcome and (flag := _summed_flag(slots, outcome)):
        return _tallied_again(slots, outcome, flag)
    if outcome and slots.declared(Role.COUNT) and not slots.typed.fields[outcome].is_aggregate:
        return _tallied(slots, outcome)
    if measure and slots.declared(Role.SPREAD):
        return _summarised(slots, measure)
    if amount := slots.given(Role.AMOUNT):
        return _already_summed(slots, amount)
    summed = outcome or slots.given(Role.TOTAL)
    if summed and (slots.given(Role.COUNT) or slots.marks_are_rows):
        return _already_summed(slots, summed)
    if slots.on_rows is None or slots.marks_are_rows:
        return Counted()
    if summed or measure or not (count := slots.declared(Role.COUNT)):
        return Counted(one_row=checks.several_rows(*slots.on_rows))
    if slots.frequency or _rows_counted_if_present(slots):
        return Counted()
    return Counted({count: checks.all_rows(slots.on_rows[1])})


def _summed_flag(slots: Slots, name: str) -> Expression | None:
    """The flag in SUM([Flag]), if the count shows that it is the outcome of a row."""
    summed, count = slots.typed.fields[name].inside("SUM"), slots.field(Role.COUNT)
    if not (summed and summed.fields and count):
        return None
    if slots.frequency:
        counts_rows = bool(slots.stated_frequency)
    else:
        counts_rows = count.inside("COUNT", "COUNTD", "SUM") is not None
    return (summed.operand_of("INT") or summed) if counts_rows else None


def _tallied_again(slots: Slots, name: str, flag: Expression) -> Counted:
    """A typed sum gets the checks of its bare flag, and its count must be of the same rows."""
    fields = slots.typed.fields | {name: flag}
    counted = _tallied(replace(slots, typed=slots.typed._replace(fields=fields)), name)
    count = slots.field(Role.COUNT)
    rows = count.inside("COUNT", "SUM") if count and not slots.frequency else None
    if rows is None or flag in (rows, rows.operand_of("INT")):
        return counted
    return replace(counted, checks=(*counted.checks, checks.unpaired(name, flag, rows)))


def _refuse_two_readings(slots: Slots) -> None:
    """A bare count or sd is worked out from the rows only if it names another argument's field."""
    others = [
        each.inside("AVG") or each
        for name, each in slots.typed.fields.items()
        if slots.roles.get(name) not in (Role.COUNT, Role.SPREAD)
    ]
    for role, held, worked_out in ((Role.COUNT, "SUM", "COUNT"), (Role.SPREAD, "AVG", "STDEV")):
        name, bare = slots.given(role), slots.field(role)
        if bare and not bare.is_aggregate and bare not in others:
            raise InputError(
                f"{name}={bare} has two readings.",
                remedy=Advice(
                    f'Write "{name}={held}({bare})" if that field already holds the {name}, or '
                    f'"{name}={worked_out}({bare})" to work it out from the rows.',
                    page=f"Enter {held}({bare}) if that field already holds the {name} of each "
                    "row. Otherwise leave this empty.",
                ),
                argument=name,
            )


def _refuse_total_as_key(slots: Slots) -> None:
    if not slots.frequency or slots.stated_frequency:
        return
    for column in slots.function.columns:
        if column.if_a_total and slots.roles[column.name] is Role.KEY:
            raise InputError(
                f"{column.name} beside a count of SUM({slots.frequency}) has two readings.",
                remedy=f"{EACH_OR_TOTAL} {column.if_a_total}",
                argument=FREQUENCY.name,
            )


def _rows_counted_if_present(slots: Slots) -> Expression | None:
    """The field of a typed COUNT([X]), if its nulls leave rows out. Other counts are refused."""
    name, count = slots.given(Role.COUNT), slots.field(Role.COUNT)
    if count is None:
        return None
    if (counted := count.inside("COUNT", "SUM") if count.is_aggregate else count) is None:
        remedy = "Leave it out, or pass the SUM of the field that says how many a row stands for."
        if unit := count.inside("COUNTD"):
            remedy = (
                f"Leave it out, and keep one row for each {unit}, as with a filter on "
                f"[Row ID] = {{ FIXED {unit} : MIN([Row ID]) }}. If its rows differ, first make "
                f"them agree, as with {{ FIXED {unit} : MAX([Outcome]) }}."
            )
        problem = f"{name}={count} does not count the rows that the other fields describe."
        raise InputError(problem, remedy=remedy, argument=name)
    return counted if counted.fields and counted not in slots.observed.values() else None


def _tallied(slots: Slots, name: str) -> Counted:
    flag, role, frequency = slots.typed.fields[name], slots.roles[name], slots.frequency
    column = slots.function.arguments[name]
    assert isinstance(column, Column)
    only_a_tally = role is Role.TALLY and FREQUENCY not in slots.function.options
    if frequency and (only_a_tally or slots.stated_frequency is False):
        return _already_summed(slots, name)
    if frequency and role is not Role.STATUS and not slots.stated_frequency:
        raise InputError(
            f"{name}={flag} beside a count of SUM({frequency}) has two readings.",
            remedy="Add frequency=true if it is the outcome of all of a row's trials, or "
            "frequency=false if it is their number of successes.",
            argument=FREQUENCY.name,
        )
    if not frequency and (present := _rows_counted_if_present(slots)):
        frequency = Expression(f"INT(NOT ISNULL({present}))")
    option = column.values_named_by.name if column.values_named_by else ""
    parameter = slots.typed.parameters.get(option)
    value = Expression(parameter) if parameter else slots.typed.literals.get(option)
    if option and value is None and flag.equality:
        # The comparison is null where the field is, and only the field can show what that means.
        flag, value = flag.equality
    blank = slots.typed.literals.get(column.nulls_named_by.name) if column.nulls_named_by else None
    found: tuple[Check, ...] = ()
    if value is None:
        sums = tallies.of_flag(flag, frequency)
        found = (checks.not_a_flag(Slip.STATUS_CODED if option else Slip.FLAG_CODED, name, flag),)
    else:
        sums = tallies.of_status(flag, value, frequency, words_are_null=blank == "unknown")
        if blank is None:
            found = (checks.unknown_status(name, flag, tallies.says_unknown(flag, value)),)
    written = {
        slots.declared(Role.TALLY) if role is Role.STATUS else name: sums.outcome,
        slots.declared(Role.COUNT): sums.known,
        slots.declared(Role.ROWS): sums.rows,
        slots.declared(Role.OTHER_STATUS): sums.other_status,
    }
    kept = {argument: text for argument, text in written.items() if argument and text}
    return Counted(kept, (name, option, FREQUENCY.name), found)


def _summarised(slots: Slots, name: str) -> Counted:
    """A measure's mean, SD and count."""
    measure, spread, count = map(slots.field, (Role.MEASURE, Role.SPREAD, Role.COUNT))
    spread_name, count_name = str(slots.declared(Role.SPREAD)), str(slots.declared(Role.COUNT))
    assert measure
    if spread is None and (measure.is_aggregate or slots.marks_are_rows):
        return Counted()
    if spread and not spread.is_aggregate and spread != (measure.inside("AVG") or measure):
        raise InputError(f"{spread_name} must be the field of {name}.", argument=spread_name)
    spread = spread or measure
    _refuse_another_spread(name, measure, spread)
    rows = spread.inside("STDEV") if spread.is_aggregate else spread
    if rows is None:
        # The SDs of several rows do not average to the SD of all their measurements.
        held = spread.inside(*PICKS, "SUM")
        return Counted(one_row=checks.several_rows(spread_name, held) if held else None)
    if slots.frequency:
        return Counted({spread_name: "MIN(0)"}, unmixed=(name,))
    sums = {spread_name: f"STDEV({rows})"}
    if count is None:
        return Counted(sums if slots.given(Role.SPREAD) else sums | {count_name: f"COUNT({rows})"})
    count = count if count.is_aggregate else Expression(f"COUNT({count})", is_aggregate=True)
    if count.inside("COUNT") == rows:
        return Counted(sums)
    return Counted(sums, checks=(checks.miscounted(name, rows, count),))


def _refuse_another_spread(name: str, measure: Expression, spread: Expression) -> None:
    """A mean and an SD that are worked out from the rows must be those of the same rows."""
    rows = spread.inside("STDEV", "STDEVP", "VAR", "VARP")
    if rows and (not spread.inside("STDEV") or (measure.inside("AVG") or measure) != rows):
        raise InputError(
            f"{measure} and {spread} are not the mean and the sample SD of one field.",
            remedy=f"Pass the same bare field as {name}, sd and count.",
            argument=name,
        )


def _already_summed(slots: Slots, name: str) -> Counted:
    """Each row holds numbers of outcomes and of trials, and the mark has their sums."""
    if slots.roles[name] is Role.STATUS:
        raise InputError(
            f"{name} is an aggregate, which cannot tell 1 of a mark's 5 rows from all 5.",
            remedy="Pass the bare field.",
            argument=name,
        )
    if slots.stated_frequency:
        raise InputError(
            "frequency=true needs each row's outcome and its number of trials.",
            remedy=f"Pass the bare field as {name}, and count as SUM([N]).",
            argument=FREQUENCY.name,
        )
    count = slots.field(Role.COUNT)
    if (picked := slots.typed.fields[name].inside(*PICKS)) and count and not count.inside(*PICKS):
        return Counted(one_row=checks.several_rows(name, picked))
    summed = [
        each.inside("SUM") if each.is_aggregate else each
        for argument, each in slots.typed.fields.items()
        if slots.roles.get(argument) in (*OUTCOMES, Role.TOTAL, Role.AMOUNT, Role.COUNT)
    ]
    # An IF with no ELSE is null on purpose.
    pair = [*dict.fromkeys(each for each in summed if each and each.fields and not each.is_if)]
    found = [checks.unpaired(name, *pair)] if len(pair) == 2 else []
    alone = [each for each in (count, slots.typed.fields[name]) if each and _adds_up_wrongly(each)]
    return Counted(checks=(*found, *(checks.not_additive(name, each) for each in alone[:1])))


def _adds_up_wrongly(typed: Expression) -> bool:
    is_ratio = typed.is_aggregate and typed.divides and not typed.inside("SUM", "COUNT", *PICKS)
    return is_ratio or typed.inside("COUNTD") is not None
