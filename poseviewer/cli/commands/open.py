import signal
import sys
from pathlib import Path

import click

from poseviewer.cli import options


@click.command("open")
@click.argument("paths", nargs=-1, type=options.INPUT)
def command(paths: tuple[Path, ...]) -> None:
    """Open the window, on a project or on videos if any are given."""
    for path in paths:
        path.stat()  # a mistyped command should get a line here, not a window

    from poseviewer.gui.application import run_window

    # Qt's loop would swallow Ctrl+C. Every edit is already saved.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(run_window(list(paths)))
