"""What markers are called in CMU, Plug-in Gait, Helen Hayes, ISB/CAST, OptiTrack, OpenSim and OpenCap sets.

Names are in lower case without punctuation. Helen Hayes names also appear cut to four letters.
"""

from poseviewer.formats.capture.subjects import spellings


def _numbered(*stems: str) -> str:
    return " ".join(f"{stem}{number}" for stem in stems for number in range(1, 5))


_CENTRAL = {
    "sacrum": "sacr sacrum vsacral vsac sacral s2",
    "c7": "c7 cv7 t1",
    "notch": "clav ij sjn man manubrium ster",
    "head_top": "tophead headtop thea",
    "head_front": "fronthead headfront fhea sgl",
    "head_rear": "rearhead headrear headback rhea",
    "pelvis_cluster": _numbered("pv", "rpv", "pelvis", "pel"),
    "thorax_cluster": _numbered("ta", "rta", "thorax", "trunk"),
}

_SIDED = {
    "head_front": "fhd",
    "head_rear": "bhd",
    "head_side": "temple tet ear ah head",
    "asis": "asi asis ias eas eias fwt waist*front",
    "psis": "psi psis ips eps eips bwt waist*back",
    "trochanter": "ftc gtr gt tro troc trochanter hip",
    "knee_lateral": "kne knee kneelat kneelateral lateralknee kneeout fle lepi lfc lfe cl knee1",
    "knee_medial": "knm kneemedial kneemed medialknee mknee mkne kneein fme mepi mfc mfe cm",
    "ankle_lateral": "ank ankle anklelat anklelateral lateralankle ankleout fal lmal mall ml lm",
    "ankle_medial": "med anklemedial anklemed medialankle mankle mank anklein tam mmal mma mm",
    "heel": "hee heel fcc cal calc",
    "toe": "toe to toetip fm2 met mt2 toein fm1 mt1",
    "acromion": "sho shoulder acromion acromium shouldertop sae cah acr ac sh should",
    "elbow_lateral": "elb elbow elbowlat elbowlateral lateralelbow elbowout lelbow hle lep cou",
    "elbow_medial": "mep elbowmedial elbowmed medialelbow melbow melb elbm elbowin hme",
    "wrist_a": "wra wristlat wristlateral wristin lwrist rsp rad wri wrist wr mai",
    "wrist_b": "wrb wristmed wristmedial wristout mwrist usp uln",
    "thigh_cluster": _numbered("th", "thi", "thigh") + " thighupper thighfront thighrear thlp thld thap thad",
    "shank_cluster": _numbered("sk", "sh", "tib", "shank") + " shankupper shankfront shankrear tiap tiad tilat",
    "foot_cluster": _numbered("ft", "foot") + " midfootsup midfootlat toelat toemed mt5 fm5",
    "arm_cluster": _numbered("ar", "ua", "arm"),
    "forearm_cluster": _numbered("fa", "forearm"),
    # Joint centres that the capture software has already worked out.
    "hip": "hjc fep",
    "knee": "kjc feo",
    "foot": "ajc tio",
    "shoulder": "sjc hup",
    "elbow": "ejc huo",
    "hand": "wjc rao",
}

MARKER_NAMES = spellings(_CENTRAL, _SIDED)
