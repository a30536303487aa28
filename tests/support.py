"""Helpers that several test files share."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def reference_file(*parts):
    """A file of other people's that is not in the repository; the test skips without it."""
    folder = os.environ.get("VISSTAT_REFERENCE")
    if not folder:
        pytest.skip("VISSTAT_REFERENCE does not name the folder of reference files")
    return Path(folder).joinpath(*parts)


def close(expected, rel=1e-6, abs=1e-9):
    """Equal to a list of numbers, text and nulls, up to rounding."""
    return [
        value if value is None or isinstance(value, str | bool) else pytest.approx(value, rel, abs)
        for value in expected
    ]
