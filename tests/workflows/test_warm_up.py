import subprocess
import sys

from poseviewer.workflows.sample import sample_video

COUNT_COMPILATIONS = """
import sys, numba.core.event, poseviewer
with numba.core.event.install_recorder("numba:compile") as compiled:
    poseviewer.estimate(sys.argv[1], frames=range(40, 44))
print(len(compiled.buffer))
"""


def test_after_warming_up_an_estimate_compiles_nothing(cli):
    assert cli("warm-up").exit_code == 0
    run = subprocess.run([sys.executable, "-c", COUNT_COMPILATIONS, sample_video()], capture_output=True, check=True)
    assert int(run.stdout) == 0
