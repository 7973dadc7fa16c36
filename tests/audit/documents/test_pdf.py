import pytest

from audit.documents.pdf import print_pdf
from audit.errors import AuditError
from tests.support.disk import PRINTING_BROWSER, script

SNAP = f"""
import pathlib, sys
own = pathlib.Path.home() / "snap/chromium/common"
own.mkdir(parents=True, exist_ok=True)
if str(own) not in sys.argv[-1]:
    sys.exit(0)  # It prints into its private temporary folder, and reports success.
{PRINTING_BROWSER}
"""


@pytest.fixture(autouse=True)
def only_these_browsers(tmp_path, monkeypatch):
    monkeypatch.delenv("EVENFACE_BROWSER")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path))


def test_the_next_browser_is_tried_when_one_fails(tmp_path):
    script(tmp_path / "bin/chromium", "raise SystemExit(1)")
    with pytest.raises(AuditError, match="chromium failed"):
        print_pdf("<p>page")
    script(tmp_path / "bin/google-chrome", PRINTING_BROWSER)
    assert print_pdf("<p>page") == b"%PDF"


def test_a_snap_prints_in_its_own_folder_and_nothing_is_left_there(tmp_path):
    script(tmp_path / "bin/chromium", SNAP)
    assert print_pdf("<p>page") == b"%PDF"
    assert list((tmp_path / "snap/chromium/common").iterdir()) == []
