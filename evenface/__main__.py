"""The installed command."""

from evenface.cli.exits import exit_statuses


def main() -> None:
    with exit_statuses():  # A broken installation must not look like a closed gate.
        from evenface.cli import app

    app.main()


if __name__ == "__main__":
    main()
