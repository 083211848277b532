"""Set poseviewer up in `.venv`, then open it, or check it with `--test`. Needs only Python 3.11 or later."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent
ENVIRONMENT = CHECKOUT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")

# What Qt's wheel expects of a Debian system, and a screen for the tests.
QT_PACKAGES = [
    "fonts-dejavu-core", "libdbus-1-3", "libegl1", "libfontconfig1", "libgl1", "libglib2.0-0", "libxcb-cursor0",
    "libxcb-icccm4", "libxcb-image0", "libxcb-keysyms1", "libxcb-randr0", "libxcb-render-util0", "libxcb-shape0",
    "libxkbcommon-x11-0",
]  # fmt: skip
SCREEN_PACKAGES = ["xvfb"]


def run(*command: str | Path, cwd: Path | None = CHECKOUT) -> None:
    status = subprocess.call(command, cwd=cwd)
    if status:
        sys.exit(status)


def install_system_packages(packages: list[str]) -> None:
    if not shutil.which("apt-get"):
        return
    # Asking apt also covers packages that a newer release provides under another name.
    plan = subprocess.run(["apt-get", "install", "-s", "--no-upgrade", *packages], capture_output=True, text=True)
    if plan.returncode == 0 and "\nInst " not in plan.stdout:
        return
    print("Installing system libraries:", *packages, flush=True)
    apt = ["apt-get", "-qq"] if os.geteuid() == 0 else ["sudo", "apt-get", "-qq"]
    run(*apt, "update")
    run(*apt, "install", "-y", "--no-install-recommends", *packages)


def install(testing: bool) -> None:
    """Does nothing if the requirements are as they were at the last install."""
    requirements = (CHECKOUT / "pyproject.toml").read_bytes()
    record = ENVIRONMENT / ("installed-for-tests" if testing else "installed")
    if record.is_file() and record.read_bytes() == requirements:
        return
    install_system_packages(QT_PACKAGES + SCREEN_PACKAGES if testing else QT_PACKAGES)
    if not PROGRAMS.is_dir():
        venv.create(ENVIRONMENT, with_pip=True)
    print("Installing Python packages into", ENVIRONMENT, flush=True)
    run(PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--editable", ".[test]" if testing else ".")
    print("Compiling the fast code, once", flush=True)
    run(PROGRAMS / "python", "-m", "compileall", "-q", "poseviewer")
    run(PROGRAMS / "poseviewer", "warm-up")
    record.write_bytes(requirements)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script runs before pip can check)
        sys.exit("poseviewer needs Python 3.11 or later.")
    testing = arguments[:1] == ["--test"]
    install(testing)
    if testing:
        run(PROGRAMS / "pytest", "-q", "-n", "auto", "--maxprocesses", "4", "--dist", "loadfile", *arguments[1:])
    else:
        run(PROGRAMS / "poseviewer", *arguments, cwd=None)


if __name__ == "__main__":
    main(sys.argv[1:])
