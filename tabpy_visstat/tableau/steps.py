"""What to do in Tableau with a formula once it is pasted."""

from collections.abc import Mapping, Set

from tabpy_visstat.calls.declaration import Function, Output, Per
from tabpy_visstat.calls.errors import listed

SETS_THAT_FIT = ("reference", "train")


def for_calculated_field(
    function: Function, output: Output, given: Set[str], dimensions: Mapping[str, str]
) -> list[str]:
    """`dimensions` has the bare fields that must be the same on all rows of a mark."""
    fields = list(dict.fromkeys(dimensions.values()))
    steps = ["Paste this into a new calculated field and drag the field into the view."]
    if "count" not in given:
        steps.append(
            f"Each mark must be {function.one_mark}: put the field that identifies it on Detail."
        )
    if fields:
        steps.append(
            f"Put {listed(fields)} on Detail as {'dimensions' if fields[1:] else 'a dimension'}, "
            "unless on another shelf already, so that no mark mixes values."
        )
    steps.append(
        "Right-click the field, choose Edit Table Calculation, and under Compute Using pick "
        "Specific Dimensions and tick every dimension. Each value of a dimension that you leave "
        "unticked gets its own separate analysis."
    )
    if output.per is not Per.MARK:
        keys = {key for table in function.tables if table.name == "groups" for key in table.keys}
        apart = [field for name, field in dimensions.items() if name in keys | {"group"}]
        unticked = f", with {listed(apart)} unticked" if apart else ""
        steps.append(
            "This number repeats on every mark of its group, so bars would stack. If a bar holds "
            "several marks, put a field FIRST() = 0 on Filters, set to True and computed along "
            f"the dimensions on Detail{unticked}."
        )
    if fitted := [name for name in SETS_THAT_FIT if name in given]:
        steps.append(
            f"An ordinary filter also removes {listed(fitted)} marks from the fit. To only hide "
            "marks, filter on a table calculation such as LOOKUP(ATTR([Your Field]), 0)."
        )
    return steps


def for_table_extension(function: Function) -> list[str]:
    steps = ["On the Data Source page, drag New Table Extension onto the canvas."]
    if function.columns:
        steps.append("Drag the table that holds these columns into the extension's canvas.")
    return [*steps, "Paste this into Script and click Apply."]


def for_prep(function: Function) -> list[str]:
    return [
        f"Save this as {function.endpoint}.py.",
        "Start the server with `visstat serve --allow-scripts`: Prep sends whole files.",
        "In the flow, add a Script step, choose Tableau Python (TabPy) Server, browse to the file "
        f"and enter {function.endpoint} as the function name.",
    ]
