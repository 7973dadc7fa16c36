"""Keeping the app open from a terminal."""

from __future__ import annotations

import logging
import signal
import sys
import threading
import webbrowser
from contextlib import suppress
from typing import TYPE_CHECKING

from evenface.cli.terminal import say

if TYPE_CHECKING:
    from evenface.web.serving import LocalApp


def keep_serving(app: LocalApp, lead: str, *, in_browser: bool) -> None:
    """Print the app's address, and wait for Ctrl-C."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.getLogger("evenface").setLevel(logging.ERROR)  # The pages show the notices.
    with suppress(KeyboardInterrupt):
        say(f"{lead} {app.url}")
        say("Keep that address to yourself. Changes are saved at once. Press Ctrl-C to end.")
        sys.stdout.flush()
        if in_browser:  # Some browsers hold their caller until they are closed.
            threading.Thread(target=webbrowser.open, args=[app.make_ticket()], daemon=True).start()
        app.wait()
