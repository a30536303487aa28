"""The checked arguments of one call. They do not include the output that was asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from tabpy_visstat.calls.arguments import Argument, Given
from tabpy_visstat.calls.columns import GROUP, Column
from tabpy_visstat.calls.errors import Edge
from tabpy_visstat.calls.predictors import Predictor
from tabpy_visstat.calls.values.categories import Categories
from tabpy_visstat.calls.values.raw import Values
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups

Value = TypeVar("Value")


@dataclass(frozen=True)
class Call:
    size: int
    given: Given
    values: Mapping[str, Any]
    predictors: list[Predictor]
    edge: Edge
    table: Mapping[str, Values]
    column_names: Mapping[str, str]
    """With a table, the column that each argument names."""
    history: int = 0
    """How many of the first rows are there only to learn from, when another file is scored."""

    def __getitem__(self, argument: Argument[Value]) -> Value:
        """An option, or a column that was given, as its kind reads it."""
        return self.values[argument.name]

    def get(self, argument: Argument[Value]) -> Value | None:
        return self.values.get(argument.name)

    def __contains__(self, argument: Argument[object]) -> bool:
        return argument.name in self.given.names

    @property
    def in_table(self) -> bool:
        return self.edge is not Edge.VIEW

    @property
    def noun(self) -> str:
        return self.edge.noun

    def names_of(self, column: Argument[object]) -> list[str]:
        """The table's columns for an argument: none, one, or several that are crossed."""
        if column not in self:
            return []
        return [
            name
            for argument, name in self.column_names.items()
            if argument.rstrip("0123456789") == column.name
        ]

    @cached_property
    def groups(self) -> Groups:
        return self.grouped_by(GROUP)

    def grouped_by(self, *columns: Column[Categories]) -> Groups:
        """A group for each combination that occurs, of those of the columns that were given."""
        groupings = [self[column].groups() for column in columns if column in self]
        groups = groupings[0] if groupings else Groups.single(self.size)
        for other in groupings[1:]:
            groups = groups.crossed(other)
        return groups
