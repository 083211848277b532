"""People's boxes over the frames of a video."""

from poseviewer.body.box import Box
from poseviewer.labels.poses import Poses

# frame -> person -> box
Boxes = dict[int, dict[int, Box]]


def boxes_around(poses: Poses) -> Boxes:
    """The tight box of every pose that has some extent."""
    boxes: Boxes = {}
    for frame, person, xy in zip(poses.frame.tolist(), poses.person.tolist(), poses.xy, strict=True):
        box = Box.around(xy)
        if box and box.longest_side > 0:
            boxes.setdefault(frame, {})[person] = box
    return boxes
