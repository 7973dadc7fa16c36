"""The report on paper, printed by a browser so that the two cannot differ."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from audit.errors import AuditError

BROWSER = "EVENFACE_BROWSER"
"""The variable that names the browser's program, or `none` for no PDF."""

TIMEOUT_SECONDS = 300
_BROWSERS = (
    *("chromium", "chromium-browser", "google-chrome", "chrome", "microsoft-edge", "msedge"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
_OFFLINE = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
)


def find_browser() -> str | None:
    named = os.environ.get(BROWSER)
    return next(filter(None, map(shutil.which, [named] if named else _BROWSERS)), None)


def print_pdf(html: str) -> bytes | None:
    """Print a page. Return None if PDFs are switched off."""
    if os.environ.get(BROWSER) == "none":
        return None
    if (browser := find_browser()) is None:
        raise AuditError(
            f"No PDF was made, for want of a browser. Install Chromium, Chrome or Edge, or name "
            f"one in {BROWSER}, and run `evenface report`."
        )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        page, printed = Path(scratch, "report.html"), Path(scratch, "report.pdf")
        page.write_text(html.replace("<details", "<details open "), encoding="utf-8")
        command = [browser, "--headless", *_OFFLINE, f"--user-data-dir={scratch}/profile"]
        # Its sandbox refuses to run as root, as in most containers. The page has no script.
        command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
        command += ["--no-pdf-header-footer", f"--print-to-pdf={printed}", page.as_uri()]
        try:
            subprocess.run(command, capture_output=True, timeout=TIMEOUT_SECONDS, check=True)
            return printed.read_bytes()
        except (OSError, subprocess.SubprocessError) as error:
            raise AuditError(
                f"No PDF was made, since {browser} failed. Name another browser in {BROWSER}."
            ) from error
