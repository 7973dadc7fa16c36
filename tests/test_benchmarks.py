import time
from concurrent.futures import BrokenExecutor
from functools import partial

import pytest


@pytest.mark.slow
def test_a_step_that_stalls_prints_its_stacks_and_ends(capfd):
    from benchmarks.scoring.trials import apart

    with pytest.raises(BrokenExecutor):
        apart(partial(time.sleep, 600), seconds=1)
    assert "most recent call first" in capfd.readouterr().err
