import os
import shutil
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from poseviewer.cli.main import main

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

# Windows that share a screen take each other's keys, so each test process has its own: Xvfb, or Qt's unseen one.
os.environ["QT_QPA_PLATFORM"] = "xcb" if sys.platform == "linux" and shutil.which("Xvfb") else "offscreen"


@pytest.fixture(scope="session")
def qapp():
    from poseviewer.gui.application import create_application

    return create_application()


@pytest.fixture(scope="session")
def real_data():
    """Real footage, motion capture and label files, which are not part of the project."""
    if not SHARED_DATA.is_dir():
        pytest.skip("there is no ../shared/data beside the checkout")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keep tests out of the user's own settings, projects and downloads."""
    home = tmp_path_factory.mktemp("home")
    for name in ("CONFIG_HOME", "DATA_HOME", "CACHE_HOME", "STATE_HOME"):
        monkeypatch.setenv(f"XDG_{name}", str(home / name.lower()))


@pytest.fixture
def cli():
    """Run the command line in this process."""
    return lambda *arguments: CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)
