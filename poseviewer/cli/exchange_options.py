"""Options that the commands for bringing work in and out share."""

import re

import click

from poseviewer.cli import options

FORMATS_HELP = (
    "Formats: csv, coco (.json), deeplabcut, cvat (.xml), cvat-images, sleap (.slp), openpose and yolo (folders), "
    "trc, c3d, bvh, angles (joint angles as CSV)."
)


class Size(click.ParamType):
    name = "size"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> tuple[int, int]:
        if not (sides := re.fullmatch(r"\s*([1-9]\d{0,5})\s*[xX×,]\s*([1-9]\d{0,5})\s*", str(value))):
            self.fail(f"{value} is not a size such as 1920x1080.", param, ctx)
        return int(sides[1]), int(sides[2])


markers = click.option(
    "--markers", type=options.INPUT, help="For an unknown marker set: a CSV with the columns landmark and marker."
)
person = click.option("--person", type=click.IntRange(0), help="Only this person, counting from 0.")
rate = click.option("--rate", type=options.Number(0.01, 10_000), help="Frames a second of a C3D, TRC or BVH output.")
video = click.option("--video", help="The video's name or id, in a project that has several.")
