"""The declarations' examples, and the changes to them that the contract tests make."""

import importlib

import pytest

import tabpy_visstat
from tabpy_visstat import InputError
from tabpy_visstat.calls import names
from tabpy_visstat.calls.columns import Column
from tabpy_visstat.functions import catalogue


class Example:
    def __init__(self, function, arguments):
        self.function = function
        self.call = getattr(tabpy_visstat, function.name)
        self.columns = {
            name: list(values)
            for name, values in arguments.items()
            if isinstance(values, list) and self._is_column(name)
        }
        self.options = {
            name: value
            for name, value in arguments.items()
            if name not in self.columns and name != "output"
        }
        if "pool" in function.arguments:
            self.options["pool"] = True
        if self.options.get("model") == "poisson":
            self.options["frequency"] = True
        self.size = len(next(iter(self.columns.values()), []))
        self.checked = names.checked_names(function, [*self.columns, *self.options])
        self.given = self.checked.names
        rows = next((table for table in function.tables if table.name == "rows"), None)
        self.outputs = function.fields(rows, self.checked) if rows else [*function.outputs.values()]
        named = (function.outputs[field.name] for field in self.outputs)
        self.outputs = [output for output in named if self.checked.all(*output.needs)]

    def _is_column(self, name):
        declared = self.function.arguments.get(name)
        return isinstance(declared, Column) or names.is_predictor(self.function, name)

    def skip_if_exempt(self, check):
        """A function's own test file lists, in CONTRACT_EXEMPTIONS, what cannot hold and why."""
        tests = importlib.import_module(f"tests.functions.test_{self.function.name}")
        if reason := getattr(tests, "CONTRACT_EXEMPTIONS", {}).get(check):
            pytest.skip(reason)

    def results(self, columns, without=()):
        return {
            output.name: self.result(columns, output)
            for output in self.outputs
            if output.name not in without
        }

    def result(self, columns, output):
        """An output that these options rule out is refused, and is null in a table."""
        try:
            return self.call(**columns, **self.options, output=output.name)
        except InputError:
            if not output.check or any(values := self.table(columns, "rows")[output.name]):
                raise
            return values

    def rows(self, positions):
        return {name: [values[at] for at in positions] for name, values in self.columns.items()}

    def table(self, columns, output):
        """Input columns take their arguments' names, so that terms keep theirs."""
        named = {name: name for name in columns}
        return self.call(table=columns, **named, **self.options, output=output)


def examples(where=lambda example: True):
    return [
        pytest.param(example, id=f"{function.name}-{at}")
        for function in catalogue()
        for at, arguments in enumerate(function.examples)
        if where(example := Example(function, arguments))
    ]
