import os

import pytest

from evenface.web.media import _Worker


@pytest.mark.filterwarnings("error")
def test_a_worker_is_ended_on_a_system_without_pgrep(monkeypatch):
    worker = _Worker()
    process = worker.call(os.getpid)
    monkeypatch.setenv("PATH", "")
    worker.close()
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)
