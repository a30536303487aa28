from tabpy_visstat import km
from tests.support import close


def test_marks_keep_their_order_and_length():
    assert km(time=[3, 1, None, 1]) == close([0, 1 / 3, None, 1 / 3])
