"""What the commands `estimate` and `lift` share: options, stopping early, and writing the result."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from poseviewer.cli import options
from poseviewer.cli.progress_bar import progress_bar
from poseviewer.support.progress import Progress
from poseviewer.support.wording import counted

if TYPE_CHECKING:
    from poseviewer.body.ground import Ground
    from poseviewer.workflows.result import Estimate

_INTERRUPTED = 130


class FrameRange(click.ParamType):
    name = "first:last"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> range:
        first, colon, last = (part.strip() for part in str(value).replace("-", ":").partition(":"))
        if not all(part.isdecimal() and len(part) < 12 for part in (first, last) if part) or not (first or colon):
            self.fail(f"{value} is not a frame or a range such as 100:250.", param, ctx)
        frames = range(int(first or 0), int(last or 10**12 if colon else first) + 1)
        if not frames:
            self.fail(f"{value} ends before it starts.", param, ctx)
        return frames


frames = click.option("--frames", type=FrameRange(), help="Only these frames, both ends included, counted from 0.")
prior = click.option(
    "--prior", default="examples", show_default=True, help="The pose prior: examples, splines, graph or a file."
)
strategy = click.option(
    "--strategy",
    type=click.Choice(["orig", "rp", "h", "ow", "combi", "gmm"], False),
    help="How features vote. Without it, the model does its best.",
)
ground = click.option(
    "--ground",
    nargs=3,
    type=options.Number(-1e6, 1e6),
    metavar="PITCH ROLL HEIGHT",
    help="Degrees that the camera looks down and is rolled, and its millimetres above the floor. Else estimated.",
)
path = click.option(
    "--path", "path_file", type=options.INPUT, help="Also write each person's path through the room, as CSV."
)


def method(*names: str) -> Callable[[Any], Any]:
    return click.option("--method", type=click.Choice(names, False), default="auto", show_default=True)


def ground_from(numbers: tuple[float, float, float] | None) -> "Ground | None":
    from poseviewer.body.ground import Ground

    return Ground.from_angles(*numbers) if numbers else None


def check_outputs(output: Path, format_name: str | None, path_file: Path | None, inputs: list[Any]) -> None:
    from poseviewer.formats.paths import protect_inputs
    from poseviewer.formats.registry import check_target

    check_target(output, format_name, inputs)
    if path_file:
        protect_inputs(path_file, inputs)
        if path_file.resolve() == output.resolve():
            raise click.BadParameter("it is the same file as the output", param_hint="--path")


@contextmanager
def _cancelled_by_ctrl_c(progress: Progress) -> Iterator[None]:
    """The first Ctrl+C lets the work stop between frames. A second one ends it at once."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def cancel(*_: object) -> None:
        progress.cancel()
        signal.signal(signal.SIGINT, earlier)

    earlier = signal.signal(signal.SIGINT, cancel)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)


def run_and_write(
    title: str, work: "Callable[[Progress], Estimate]", save: "Callable[[Path, Estimate], list[str]]", output: Path
) -> "Estimate":
    """A run that is stopped writes the frames that it finished beside `output`, which it leaves as it was."""
    from poseviewer.workflows.result import Unfinished

    try:
        with progress_bar(title) as progress, _cancelled_by_ctrl_c(progress):
            result = work(progress)
    except Unfinished as stopped:
        result = stopped.finish()
        if len(result.poses):
            names = (output.with_stem(f"{output.stem}-partial{f'-{n}' * (n > 1)}") for n in range(1, 10**6))
            partial = next(name for name in names if not name.exists())
            save(partial, result)
            click.echo(f"Stopped. The frames up to {result.poses.frame[-1]} are in {partial}.", err=True)
        sys.exit(_INTERRUPTED)
    for note in (*result.warnings, *save(output, result)):
        click.echo(note, err=True)
    people, count = len(result.poses.people), len(set(result.poses.frame.tolist()))
    click.echo(f"Wrote {output}: {counted(people, 'person', 'people')} in {counted(count, 'frame')}.")
    if result.ground:
        click.echo(result.assumptions)
    return result
