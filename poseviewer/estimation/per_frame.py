"""The methods that treat each frame alone, behind one interface."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.mapping import recipes
from poseviewer.body.skeleton import BODY, Skeleton
from poseviewer.estimation.conditions import Conditions
from poseviewer.estimation.geometric import reconstruct
from poseviewer.estimation.geometric_depths import impose_depths
from poseviewer.estimation.swarm import SwarmResult, SwarmStep, search_pose
from poseviewer.estimation.taylor import reconstruct_taylor
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.vote_maps import VoteMaps
from poseviewer.voting.votes import GRID_CELLS, maps_over

# Called with the frame, the person and the swarm's state, in whichever thread runs that search.
OnSearch = Callable[[int, int, SwarmStep], None]
_POINT_CELLS = 1.2


def with_points(maps: VoteMaps, xy: np.ndarray) -> VoteMaps:
    """The maps, with a sharp peak in place of the votes of each landmark that `xy` (L, 2) gives."""
    known = np.isfinite(xy[:, 0])
    if not known.any():
        return maps
    density, cells = maps.density.copy(), maps.to_cells(xy[known])
    down, across = (
        np.exp(np.maximum(-0.5 * ((np.arange(size) - centre[:, None]) / _POINT_CELLS) ** 2, -20))
        for size, centre in zip(density.shape[1:], cells.T[::-1], strict=True)
    )
    density[known] = down[:, :, None] * across[:, None] / (2 * np.pi * _POINT_CELLS**2)
    return replace(maps, density=density)


def body_maps(maps: VoteMaps, skeleton: Skeleton, body_xy: np.ndarray) -> VoteMaps:
    """Another skeleton's maps for the body. A landmark made from several has only its place in `body_xy` (15, 2)."""
    if skeleton.landmarks == BODY.landmarks:
        return maps
    density, made = np.zeros((len(BODY), *maps.density.shape[1:]), np.float32), body_xy.copy()
    for landmark, ways in enumerate(recipes(skeleton)):
        if ways and len(ways[0]) == 1:
            density[landmark], made[landmark] = maps.density[next(iter(ways[0]))], np.nan
    return with_points(replace(maps, density=density), made)


def search(
    frame: int,
    person: int,
    maps: VoteMaps,
    box: Box,
    conditions: Conditions,
    on_search: OnSearch | None = None,
) -> SwarmResult | None:
    found = search_pose(
        maps,
        box,
        conditions.camera_at(frame),
        conditions.prior,
        height_mm=conditions.height_of(person),
        seed=conditions.seed,
        on_step=(lambda step: on_search(frame, person, step)) if on_search else None,
    )
    depths = conditions.depths.get((frame, person))
    return found if found is None or depths is None else replace(found, xyz=impose_depths(found.xyz, depths))


def lift_frame(
    method: str, poses: Poses, row: int, conditions: Conditions, on_search: OnSearch | None = None
) -> np.ndarray:
    """The pose (15, 3) behind one row of body poses; NaN if it has too few landmarks."""
    frame, person, xy = int(poses.frame[row]), int(poses.person[row]), poses.xy[row]
    if method == "pso":
        box, xyz = Box.around(xy), None
        if box and box.longest_side > 0:
            maps = with_points(maps_over(box, np.zeros((len(BODY), GRID_CELLS, GRID_CELLS), np.float32)), xy)
            searched = search(frame, person, maps, box, conditions, on_search)
            xyz = searched.xyz if searched else None
    else:
        found = (reconstruct if method == "geometric" else reconstruct_taylor)(
            xy,
            conditions.camera_at(frame),
            conditions.prior,
            height_mm=conditions.height_of(person),
            occluded=(poses.visibility[row] != Visibility.VISIBLE) | (poses.confidence[row] < 0.5),
            depths=conditions.depths.get((frame, person)),
        )
        xyz = found.xyz if found else None
    return np.full((len(BODY), 3), np.nan) if xyz is None else xyz


def lift_frames(
    method: str, poses: Poses, conditions: Conditions, on_search: OnSearch | None = None, progress: Progress = SILENT
) -> Poses:
    """Body poses with the 3D of "pso", "geometric" or "taylor"."""
    found = parallel_stream(lambda row: lift_frame(method, poses, row, conditions, on_search), range(len(poses)))
    xyz = np.array(list(progress.track(found, len(poses), "Lifting to 3D"))).reshape(-1, len(BODY), 3)
    return completed(replace(poses, xyz=xyz), conditions)


def completed(poses: Poses, conditions: Conditions) -> Poses:
    """Give the landmarks that only the 3D pose holds a place in the picture, marked as not seen."""
    guessed = ~poses.exists & np.isfinite(poses.xyz[..., 0])
    return replace(
        poses,
        xy=np.where(guessed[..., None], conditions.pixels(poses.frame, poses.xyz), poses.xy),
        confidence=np.where(guessed, 0, poses.confidence),
        visibility=np.where(guessed, np.uint8(Visibility.OCCLUDED), poses.visibility),
        origin=np.where(guessed, np.uint8(Origin.ESTIMATED), poses.origin),
    )
