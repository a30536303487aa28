"""The declaration of a function. Its endpoint, checks, formulas and docs all come from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.arguments import Given, Rule
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP, Column, Role
from tabpy_visstat.calls.options import Option
from tabpy_visstat.calls.outputs import NOTE, Field, N, Output, Per, Table
from tabpy_visstat.calls.pictures import Chart, Picture
from tabpy_visstat.calls.predictors import PREDICTORS, TERM
from tabpy_visstat.stats.core.caching import cached_property

ENDPOINT_PREFIX = "visstat_"

Formula = Mapping[str, str]
Own = TypeVar("Own", bound=Analysis)


def always(call: Call, output: str) -> bool:
    return True


@dataclass(frozen=True, eq=False)
class Function(Generic[Own]):
    name: str
    guide: str
    """The name of its page in docs/guides."""
    question: str
    """What an analyst wants to know, in their words."""
    keywords: str
    """Other words that they may search the page for."""
    summary: str
    details: str
    """Method, conventions and limits, for the reference."""
    analysis: Callable[[Call], Own]
    columns: tuple[Column[object], ...]
    options: tuple[Option[object], ...]
    own_outputs: tuple[Output[Own], ...]
    """Without `n` and `note`. A function with none returns only tables."""
    tables: tuple[Table[Own], ...]
    """The first is the default."""
    examples: tuple[Mapping[str, Any], ...]
    """Calls as Tableau sends them. Docs show the first; the contract tests run them all."""
    formula: Formula
    """The arguments of a typical formula, as typed after `visstat formula`."""
    default_output: str | None = None
    picture: Picture | None = None
    rules: tuple[Rule, ...] = ()
    in_sight: tuple[str, ...] = ()
    """Arguments beyond `formula` that the guide's task needs, which the page does not hide."""
    leads_to: Mapping[str, str] = field(default_factory=dict)
    """Arguments that are given for the sake of one output, which the page then offers first."""
    one_row: str = "one row"
    """What each row of the data stands for, for the steps printed with a formula."""
    marks_are_rows: bool = False
    """Whether a formula with no `count` takes each mark as one row, however many it averages."""
    roles: Callable[[Call], Mapping[Column[object], Role]] = field(default=lambda plan: {})
    """Roles that depend on the other arguments. `plan` is a formula's call, with no marks."""
    stands_alone: Callable[[Call], bool] = field(default=lambda plan: False)
    """Whether each mark's result comes from its own rows, whatever the Compute Using."""
    quick: Callable[[Call, str], bool] = field(default=lambda call, output: False)
    """Whether an output of 20,000 marks takes milliseconds, so that no worker is needed."""

    @property
    def endpoint(self) -> str:
        return ENDPOINT_PREFIX + self.name

    @cached_property
    def predictors(self) -> bool:
        """Whether it takes x1, x2, ... In `rules` and `needs` they count as PREDICTORS."""
        return PREDICTORS.name in self.arguments

    @cached_property
    def arguments(self) -> dict[str, Column[object] | Option[object]]:
        declared: tuple[Column[object] | Option[object], ...] = (*self.columns, *self.options)
        return {argument.name: argument for argument in declared}

    @cached_property
    def defaults(self) -> dict[str, object]:
        return {option.name: option.default for option in self.options}

    @cached_property
    def outputs(self) -> dict[str, Output[Own]]:
        every: tuple[Output[Own], ...] = (*self.own_outputs, N, NOTE) if self.own_outputs else ()
        return {output.name: output for output in every}

    @cached_property
    def named_tables(self) -> dict[str, Table[Own]]:
        return {table.name: table for table in self.tables}

    def keys(self, chart: Chart, given: Given) -> list[Column[Any]]:
        """The given arguments that tell a chart's parts apart."""
        keys = next((table.keys for table in self.tables if table.name == chart.table), None)
        return chart.parts([key for key in ((GROUP,) if keys is None else keys) if key in given])

    def columns_of(self, table: str, given: Given) -> list[str]:
        tables = (each for each in self.tables if each.name == table)
        return [field.name for each in tables for field in self.fields(each, given)]

    def fields(self, table: Table[Own], given: Given) -> list[Field]:
        """The result columns of a table, which depend on the arguments and never on the data."""
        fields: list[Field] = [self.outputs[f] if isinstance(f, str) else f for f in table.fields]
        if not fields:
            fields = [
                output
                for output in self.outputs.values()
                if (table.keys is None or output.per is not Per.MARK or output is NOTE)
                and (output.per is not Per.TERM or TERM in given)
            ]
        return [field for field in fields if given.all(*field.needs)]
