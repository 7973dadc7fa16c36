import pytest

from tests.support.logs import take_all_for_large


@pytest.fixture(autouse=True)
def _small_logs_are_large(monkeypatch):
    take_all_for_large(monkeypatch)
