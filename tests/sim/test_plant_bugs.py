"""plant_bugs.py runs only on demand, so this keeps its patterns in step with the product."""

import pytest
from plant_bugs import BUGS, ROOT, planted


@pytest.mark.parametrize("bug", BUGS, ids=[bug.name for bug in BUGS])
def test_the_bug_can_still_be_planted(bug):
    text = (ROOT / bug.path).read_text()
    assert planted(bug, text) != text


def test_a_vanished_line_is_an_error():
    with pytest.raises(LookupError, match="0 times"):
        planted(BUGS[0], "")
