"""P-values adjusted for the number of comparisons, as by R's p.adjust."""

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.runs import Runs
from tabpy_visstat.stats.core.sorting import sorted_by_group

ADJUSTMENTS = ("holm", "bh", "none")


def adjusted_p(p: Floats, families: Groups, method: str) -> Floats:
    """Each family is adjusted by itself. A null p-value is not counted as a comparison."""
    if method == "none":
        return p
    tested = (~np.isnan(p)).nonzero()[0]
    families = families.take(tested)
    # Holm works up from the smallest p-value, and Benjamini-Hochberg down from the largest.
    order, _ = sorted_by_group(p[tested] if method == "holm" else -p[tested], families)
    family, rows = families.codes[order], tested[order]
    size = families.rows[family]
    remaining = size - (np.arange(rows.size) - families.starts[family])
    factor = remaining if method == "holm" else size / remaining
    running = np.maximum if method == "holm" else np.minimum
    adjusted = np.full(p.size, np.nan)
    if rows.size:
        adjusted[rows] = Runs.of_equal(family).accumulate(running, np.minimum(p[rows] * factor, 1))
    return adjusted
