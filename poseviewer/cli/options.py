"""Options that several commands share."""

import math
from pathlib import Path
from typing import Any

import click

INPUT = click.Path(path_type=Path)


class Number(click.FloatRange):
    """A range that also refuses NaN, which passes every comparison."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


output = click.option("-o", "--output", required=True, type=click.Path(path_type=Path), help="The file to write.")
output_format = click.option("--format", "format_name", help="The output's format, if its ending does not tell.")
fps = click.option(
    "--fps", type=Number(0.01, 100_000), help="The true capture rate, where the file's own times are wrong."
)
camera = click.option("--camera", type=INPUT, help="A calibration file. Without one, a phone's lens is assumed.")
height = click.option(
    "--height", type=Number(300, 3000), help="The person's height in millimetres. Without it, 1695 is assumed."
)
stills = click.option("--stills", is_flag=True, help="The frames are unrelated: carry nothing from one to the next.")
seed = click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Seeds all random choices.")
