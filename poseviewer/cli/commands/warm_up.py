"""`poseviewer warm-up`"""

import click

from poseviewer.cli.progress_bar import progress_bar


@click.command("warm-up")
def command() -> None:
    """Compile the fast code now, so that no first use has to wait for it.

    This is needed at most once after an install, and takes about half a minute.
    """
    from poseviewer.workflows.warm_up import warm_up

    with progress_bar("Compiling") as progress:
        warm_up(progress)
