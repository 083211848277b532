"""The two BlazePose networks for tests and benchmarks, taken from the mediapipe wheel and never committed.

python -m benchmarks.networks     prints the folder, which `--model` accepts
"""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from benchmarks.common import PEERS

FOLDER = PEERS / "blazepose"
MEMBERS = ("pose_detection/pose_detection.tflite", "pose_landmark/pose_landmark_full.tflite")
# The networks are the same in every wheel, so one is named that exists whatever this machine is.
WHEEL = ("mediapipe==0.10.21", "--python-version", "3.11", "--platform", "manylinux_2_28_x86_64")


def fetch_networks() -> Path | None:
    """None if the wheel cannot be had."""
    if all((FOLDER / Path(member).name).is_file() for member in MEMBERS):
        return FOLDER
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=PEERS) as scratch:
        options = ("--quiet", "--no-deps", "--only-binary", ":all:", "--retries", "1", "--dest", scratch)
        if subprocess.run([sys.executable, "-m", "pip", "download", *options, *WHEEL], capture_output=True).returncode:
            return None
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            for member in MEMBERS:
                unpacked = Path(wheel.extract(f"mediapipe/modules/{member}", scratch))
                unpacked.replace(FOLDER / unpacked.name)
    return FOLDER


if __name__ == "__main__":
    print(fetch_networks() or sys.exit("pip could not download the mediapipe wheel"))
