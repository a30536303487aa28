"""Several result tables of one call, from a single fit."""

import numpy as np

from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.names import choose_table
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.outputs import GROUPS
from tabpy_visstat.calls.request import Request, speaking_as
from tabpy_visstat.calls.results import ResultTable, answer
from tabpy_visstat.stats.core.arrays import Ints
from tabpy_visstat.stats.core.caching import cached_property


class Tables:
    def __init__(self, request: Request) -> None:
        self.function, self.call, self.wanted = request
        self._made: dict[str, ResultTable] = {}

    @cached_property
    def analysis(self) -> Analysis:
        with speaking_as(self.function, self.call.edge):
            return self.function.analysis(self.call)

    @property
    def whole(self) -> Analysis:
        """The analysis behind the table of groups, which pools rows that would each stand alone."""
        of = next((table.of for table in self.function.tables if table.name == GROUPS.name), None)
        with speaking_as(self.function, self.call.edge):
            return of(self.analysis) if of else self.analysis

    def __getitem__(self, name: str) -> ResultTable:
        if name not in self._made:
            request = Request(self.function, self.call, choose_table(self.function, name))
            table = answer(request, lambda: self.analysis)
            assert isinstance(table, ResultTable)
            self._made[name] = table
        return self._made[name]

    def columns(self, name: str) -> dict[str, np.ndarray]:
        """A table's results under their declared names, whatever the input's columns are called."""
        table = self[name]
        return {field.name: table.results[shown] for shown, field in table.fields.items()}

    def source_rows(self, name: str) -> Ints:
        """For each row of a result table, a row of the input that has its keys."""
        table = self[name]
        if not isinstance(table.source, slice):
            return table.source
        size = len(next(iter(table.results.values())))
        is_input = choose_table(self.function, name).keys is None
        return np.arange(size) if is_input else np.zeros(size, np.intp)

    @cached_property
    def notes(self) -> Notes:
        with speaking_as(self.function, self.call.edge):
            return self.analysis.mark_notes
