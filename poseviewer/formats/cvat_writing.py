"""CVAT's XML 1.1, written a pose at a time. Confidence, origin and the person go into attributes."""

import math
import re
from collections.abc import Iterator
from html import escape

import numpy as np

from poseviewer.formats.label_file import LabelFile
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.support.files import StrPath, atomic_output

_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_LABEL = "person"


def save_cvat(path: StrPath, file: LabelFile, images: bool | None = None) -> None:
    """Without `images`, pictures that have names are written as images, and a video's frames as tracks."""
    if images is None:
        images = len(file.videos) > 1 or any(picture.name for picture in file.pictures.values())
    with atomic_output(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as output:
        output.write(
            f'<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n{_meta(file, images)}'
        )
        output.writelines(_images(file) if images else _tracks(file))
        output.write("</annotations>\n")


def save_cvat_images(path: StrPath, file: LabelFile) -> None:
    save_cvat(path, file, images=True)


def _text(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text))


def _meta(file: LabelFile, images: bool) -> str:
    def label(name: str, kind: str, attributes: tuple[str, ...], more: str) -> str:
        specs = "".join(
            f"<attribute><name>{attribute}</name><mutable>True</mutable><input_type>text</input_type>"
            "<default_value></default_value><values></values></attribute>"
            for attribute in attributes
        )
        return f"<label><name>{_text(name)}</name><type>{kind}</type><attributes>{specs}</attributes>{more}</label>\n"

    labels = label(_LABEL, "skeleton", ("person", "name"), f"<svg>{_text(_svg(file.poses))}</svg>") + "".join(
        label(name, "points", ("origin", "confidence"), f"<parent>{_LABEL}</parent>")
        for name in file.poses.skeleton.landmarks
    )
    last = max(file.frames, default=0)
    size = "<original_size><width>{}</width><height>{}</height></original_size>".format(*file.size) if file.size else ""
    return (
        f"<meta><task><name>{_text(file.video or 'poseviewer')}</name><size>{last + 1}</size>"
        f"<mode>{'annotation' if images else 'interpolation'}</mode><start_frame>0</start_frame>"
        f"<stop_frame>{last}</stop_frame>\n<labels>\n{labels}</labels>{size}<source>{_text(file.video)}</source></task></meta>\n"
    )


def _svg(poses: Poses) -> str:
    """The drawing from which CVAT takes the limbs: the fullest pose, in a square of 100."""
    skeleton = poses.skeleton
    turn = np.linspace(0, 2 * np.pi, len(skeleton), endpoint=False)
    xy = np.stack([np.sin(turn), -np.cos(turn)], -1)
    if (complete := np.isfinite(poses.xy).all((1, 2))).any():
        xy = poses.xy[complete.argmax()]
    xy = (50 + 80 * (xy - (xy.min(0) + xy.max(0)) / 2) / max(np.ptp(xy, axis=0).max(), 1e-6)).round(1)
    twins = {left: f' data-right-twin="{right + 1}"' for left, right in skeleton.pairs}
    lines = (
        f'<line x1="{xy[a, 0]}" y1="{xy[a, 1]}" x2="{xy[b, 0]}" y2="{xy[b, 1]}" data-type="edge" '
        f'data-node-from="{a + 1}" data-node-to="{b + 1}"></line>'
        for a, b in skeleton.limbs
    )
    circles = (
        f'<circle r="0.75" cx="{xy[i, 0]}" cy="{xy[i, 1]}" data-type="element node" data-element-id="{i + 1}" '
        f'data-node-id="{i + 1}" data-label-name="{_text(name)}"{twins.get(i, "")}></circle>'
        for i, name in enumerate(skeleton.landmarks)
    )
    return "".join((*lines, *circles))


def _images(file: LabelFile) -> Iterator[str]:
    for frame in file.frames:
        picture = file.picture(frame)
        size = ' width="{}" height="{}"'.format(*picture.size) if picture.size else ""
        yield f'<image id="{frame}" name="{_text(picture.name)}"{size}>\n'
        for body in _bodies(file, file.poses.at(frame), ""):
            yield f'<skeleton label="{_LABEL}" source="manual" z_order="0">\n{body}</skeleton>\n'
        yield "</image>\n"


def _tracks(file: LabelFile) -> Iterator[str]:
    gone = "".join(
        f'<points label="{_text(name)}" keyframe="1" outside="1" occluded="0" points="0,0"/>\n'
        for name in file.poses.skeleton.landmarks
    )
    for track, person in enumerate(file.poses.people):
        poses = file.poses.of_person(person)
        frames = poses.frame.tolist()
        yield f'<track id="{track}" label="{_LABEL}" source="manual">\n'
        for frame, following, body in zip(
            frames, [*frames[1:], None], _bodies(file, poses, ' keyframe="1"'), strict=True
        ):
            yield f'<skeleton frame="{frame}" keyframe="1" z_order="0">\n{body}</skeleton>\n'
            # Or CVAT would fill the gap. The video may end with the file's last frame, so nothing is put past that.
            if following != frame + 1 and frame < file.poses.frame[-1]:
                yield f'<skeleton frame="{frame + 1}" keyframe="1" z_order="0">\n{gone}</skeleton>\n'
        yield "</track>\n"


def _bodies(file: LabelFile, poses: Poses, keyframe: str) -> Iterator[str]:
    """CVAT wants every landmark, so one without a point is outside and has the origin "none"."""
    starts = [f'<points label="{_text(name)}"{keyframe} ' for name in poses.skeleton.landmarks]
    origins = ["" if o == Origin.MANUAL else f'<attribute name="origin">{o.name.lower()}</attribute>' for o in Origin]
    for row, person in enumerate(poses.person.tolist()):
        lines = []
        columns = (poses.xy[row], poses.confidence[row], poses.visibility[row], poses.origin[row])
        for start, (x, y), confidence, visibility, origin in zip(starts, *(c.tolist() for c in columns), strict=True):
            occluded = int(visibility == Visibility.OCCLUDED)
            place = 'outside="1" occluded="0" points="0,0"'
            if not math.isnan(x) and visibility != Visibility.OUTSIDE:
                place = f'outside="0" occluded="{occluded}" points="{x:.3f},{y:.3f}"'
            score = "" if math.isnan(confidence) else f'<attribute name="confidence">{confidence:.4f}</attribute>'
            lines.append(f"{start}{place}>{origins[origin]}{score}</points>\n")
        name = f'<attribute name="name">{_text(file.people[person])}</attribute>' if person in file.people else ""
        yield f'{"".join(lines)}<attribute name="person">{person}</attribute>{name}\n'
