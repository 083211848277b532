"""The process in which ezc3d reads. A damaged file can crash or hang native code, and then takes only this along.

Each line of input is a path as JSON. Each answer is a line of JSON, followed by any points as float32.
"""

import json
import os
import sys
from typing import Any

MAX_MEMORY_BYTES = 6 * 2**30


def read(path: str) -> tuple[dict[str, Any], bytes]:
    import ezc3d
    import numpy as np

    # The low-level class, which leaves the analog channels unconverted.
    file = ezc3d.ezc3d.c3d(path)
    parameters = file.parameters()

    def texts(group: str, name: str) -> list[str]:
        if not parameters.isGroup(group) or not parameters.group(group).isParameter(name):
            return []
        return list(parameters.group(group).parameter(name).valuesAsString())

    points, names = file.get_points()[:3], list(file.pointNames())
    rate, is_rig = file.header().frameRate(), not points.shape[1]
    if is_rig and (names := texts("ROTATION", "LABELS")):
        points = file.get_rotations()[:3, 3]
        rate *= ezc3d.ezc3d.RotationsInfo(file).ratio()
    names = (names + [""] * points.shape[1])[: points.shape[1]]
    facts = {"names": names, "rate": rate, "unit": "".join(texts("POINT", "UNITS")[:1]), "is_rig": is_rig}
    return facts | {"shape": points.T.shape}, points.T.astype(np.float32).tobytes()


def serve() -> None:
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        if hard == resource.RLIM_INFINITY or hard > MAX_MEMORY_BYTES:
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Whatever the library prints must not end up among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    for line in sys.stdin:
        try:
            facts, points = read(json.loads(line))
        except Exception as error:
            facts, points = {"error": str(error) or type(error).__name__}, b""
        answers.write(json.dumps(facts).encode() + b"\n" + points)
        answers.flush()


if __name__ == "__main__":
    serve()
