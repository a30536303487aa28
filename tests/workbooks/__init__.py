import pytest

pytest.register_assert_rewrite("tests.workbooks.expected", "tests.workbooks.replay")
