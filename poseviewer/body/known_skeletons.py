"""The skeletons of common data sets and detectors, whose files often give only the number of points."""

from collections.abc import Sequence
from itertools import pairwise

from poseviewer.body.naming import named_skeleton, plain_name
from poseviewer.body.skeleton import BODY, COCO17, Skeleton

_LIMB_CHAINS = (
    "{}_shoulder {}_elbow {}_wrist",
    "{}_hip {}_knee {}_ankle {}_heel",
    "{}_ankle {}_big_toe {}_small_toe",
    "nose {}_eye {}_ear",
)


def _skeleton(name: str, landmarks: str, *trunk: str) -> Skeleton:
    """Limbs run along the chains of names, with {} for each side, wherever the skeleton has both ends."""
    names = landmarks.replace("L_", "left_").replace("R_", "right_").split()
    chains = (chain.replace("{}", side).split() for chain in (*trunk, *_LIMB_CHAINS) for side in ("left", "right"))
    limbs = [(names.index(a), names.index(b)) for chain in chains for a, b in pairwise(chain) if {a, b} <= {*names}]
    return named_skeleton(name, names, limbs)


_ARMS = "R_shoulder R_elbow R_wrist L_shoulder L_elbow L_wrist"
_LEGS = "R_hip R_knee R_ankle L_hip L_knee L_ankle"
_FACE = "R_eye L_eye R_ear L_ear"
_COCO = " ".join(COCO17.landmarks)
_FEET = "L_big_toe L_small_toe L_heel R_big_toe R_small_toe R_heel"
_MPII_LIMBS = "R_ankle R_knee R_hip L_hip L_knee L_ankle {} R_wrist R_elbow R_shoulder L_shoulder L_elbow L_wrist"

BODY_25 = _skeleton(
    "OpenPose BODY_25",
    f"nose neck {_ARMS} mid_hip {_LEGS} {_FACE} {_FEET}",
    "nose neck mid_hip {}_hip",
    "neck {}_shoulder",
)
COCO18 = _skeleton("OpenPose COCO (18)", f"nose neck {_ARMS} {_LEGS} {_FACE}", "nose neck {}_hip", "neck {}_shoulder")
OPENPOSE_MPI = _skeleton(
    "OpenPose MPI (15)", f"head_top neck {_ARMS} {_LEGS} chest", "head_top neck chest {}_hip", "neck {}_shoulder"
)
MPII = _skeleton(
    "MPII (16)",
    _MPII_LIMBS.format("pelvis thorax upper_neck head_top"),
    "head_top upper_neck thorax pelvis {}_hip",
    "thorax {}_shoulder",
)
CROWDPOSE = _skeleton(
    "CrowdPose (14)",
    " ".join(COCO17.landmarks[5:]) + " top_head neck",
    "top_head neck {}_shoulder {}_hip",
    "left_hip right_hip",
)
HALPE26 = _skeleton(
    "Halpe (26)",
    f"{_COCO} head neck hip L_big_toe R_big_toe L_small_toe R_small_toe L_heel R_heel",
    "head neck hip {}_hip",
    "neck {}_shoulder",
)


def _with_face_and_hands(name: str, body: Skeleton) -> Skeleton:
    hands = [f"{side}_hand_{i}" for side in ("left", "right") for i in range(21)]
    return named_skeleton(name, [*body.landmarks, *(f"face_{i}" for i in range(68)), *hands], body.limbs)


HALPE136 = _with_face_and_hands("Halpe (136)", HALPE26)
WHOLE_BODY = _with_face_and_hands(
    "COCO-WholeBody (133)",
    _skeleton("COCO with feet", f"{_COCO} {_FEET}", "left_shoulder right_shoulder", "{}_shoulder {}_hip"),
)

KNOWN = (BODY, COCO17, BODY_25, COCO18, OPENPOSE_MPI, MPII, CROWDPOSE, HALPE26, HALPE136, WHOLE_BODY)


def known_with_names(landmarks: Sequence[str]) -> Skeleton | None:
    """The known skeleton that has just these landmarks, in any order and spelling."""
    wanted = sorted(map(plain_name, landmarks))
    return next((s for s in KNOWN if len(s) == len(wanted) and sorted(map(plain_name, s.landmarks)) == wanted), None)


def skeleton_from_file(name: str, landmarks: Sequence[str], limbs: Sequence[Sequence[int]] = ()) -> Skeleton:
    """A file's own names in its own order. Where it gives no limbs, a known skeleton with those names lends them."""
    own = named_skeleton(name, landmarks, limbs)
    known = known_with_names(landmarks)
    if known is None:
        return own
    place = {plain_name(landmark): i for i, landmark in enumerate(landmarks)}
    order = [place[plain_name(landmark)] for landmark in known.landmarks]
    lent = [(order[a], order[b]) for a, b in known.limbs]
    same_limbs = not own.limbs or set(map(frozenset, own.limbs)) == set(map(frozenset, lent))
    if same_limbs and own.landmarks == known.landmarks:
        return known
    return named_skeleton(known.name if own.landmarks == known.landmarks else name, landmarks, own.limbs or lent)


def skeleton_of_size(count: int) -> Skeleton:
    """For a file that gives no names. Several skeletons have 15 landmarks, so that number tells nothing."""
    usual = next((skeleton for skeleton in KNOWN if len(skeleton) == count != len(BODY)), None)
    return usual or Skeleton(f"Numbered ({count})", tuple(f"point_{i}" for i in range(count)))
