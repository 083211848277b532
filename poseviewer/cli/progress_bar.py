"""A workflow's progress as a bar in the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from poseviewer.support.progress import Progress


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """The bar appears only in a terminal, and only once the work has taken half a second."""
    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}<{remaining}"
    with tqdm(desc=title, total=1.0, bar_format=layout, disable=None, leave=False, delay=0.5, miniters=0) as bar:

        def report(fraction: float, message: str) -> None:
            if message and not bar.disable:
                bar.set_description_str(message, refresh=False)
            bar.update(min(fraction, 1.0) - bar.n)

        yield Progress(report)
