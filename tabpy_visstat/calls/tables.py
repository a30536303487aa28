"""Several result tables of one call, from a single fit."""

from functools import cached_property

import numpy as np

from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.call import Call, speaking_as
from tabpy_visstat.calls.names import choose_table
from tabpy_visstat.calls.results import ResultTable, result_table


class Tables:
    def __init__(self, call: Call) -> None:
        self.call = call
        self._made: dict[str, ResultTable] = {}

    @cached_property
    def analysis(self) -> Analysis:
        with speaking_as(self.call.function, self.call.noun):
            return self.call.function.analysis(self.call)

    def __getitem__(self, name: str) -> ResultTable:
        if name not in self._made:
            analysis = self.analysis
            with speaking_as(self.call.function, self.call.noun):
                table = choose_table(self.call.function, name)
                self._made[name] = result_table(self.call, table, lambda: analysis)
        return self._made[name]

    def columns(self, name: str) -> dict[str, np.ndarray]:
        """A table's results under their declared names, whatever the input's columns are called."""
        table = self[name]
        return {field.name: table.results[shown] for shown, field in table.fields.items()}

    @cached_property
    def row_notes(self) -> np.ndarray:
        with speaking_as(self.call.function, self.call.noun):
            return self.analysis.notes.per_mark()
