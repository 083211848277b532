"""Taylor's reconstruction under a scaled orthographic camera, with its scale and depths found automatically."""

from functools import partial

from poseviewer.estimation.geometric import Reconstruction, reconstruct
from poseviewer.estimation.geometric_depths import Sight

# Takes what `reconstruct` takes. The focal length changes nothing but how far away the figure is put.
reconstruct_taylor = partial(reconstruct, projection=Sight.orthographic)


def taylor_scale(found: Reconstruction) -> float:
    """The scale that was chosen, in pixels a millimetre."""
    return found.camera.fy / found.distance
