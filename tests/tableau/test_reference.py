import pytest

from tabpy_visstat.functions import catalogue
from tabpy_visstat.tableau import reference
from tests.support import ROOT

STALE = "run: python -m tabpy_visstat.tableau.reference docs/reference"


def committed(name):
    return (ROOT / "docs" / "reference" / f"{name}.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("function", catalogue(), ids=lambda function: function.name)
def test_each_page_is_current(function):
    assert committed(function.name) == reference.page(function), STALE


def test_the_index_is_current():
    assert committed("README") == reference.index(), STALE
