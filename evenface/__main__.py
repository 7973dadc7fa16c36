"""The installed command."""

import gc

from evenface.cli.exits import exit_statuses


def main() -> None:
    # Imports make a million objects that last, and by default the collector goes over them often.
    gc.set_threshold(100_000)
    with exit_statuses():  # A broken installation must not look like a closed gate.
        from evenface.cli import app

    app.main()


if __name__ == "__main__":
    main()
