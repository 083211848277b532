"""Reading through native code in a process of its own: a damaged file can crash or hang that, and not us.

A request is a line of JSON. Its answer is a line of JSON, followed by the bytes of the arrays that it lists.
"""

import atexit
import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from poseviewer.support.errors import InputError

PATIENCE_SECONDS = 30.0
MAX_MEMORY_BYTES = 8 * 2**30
_SECONDS_PER_BYTE = 2e-6

# JSON values and arrays of numbers.
Answer = dict[str, Any]

# Processes that wait for their next file, since starting one takes longer than most files do.
_idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()


def read_isolated(reader: Callable[[str], Answer], path: Path, library: str) -> Answer:
    """`reader(path)`, where `reader` is a function of a module."""
    patience = PATIENCE_SECONDS + path.stat().st_size * _SECONDS_PER_BYTE
    request = f"{reader.__module__}:{reader.__name__}", str(path.absolute())
    process = _take_process()
    assert process.stdin and process.stdout
    watchdog = threading.Timer(patience, process.kill)
    watchdog.start()
    healthy = False
    try:
        process.stdin.write(json.dumps(request).encode() + b"\n")
        process.stdin.flush()
        line = process.stdout.readline()
        if not line.endswith(b"\n"):
            raise InputError(f"it is damaged: {library} crashed or hung on it", path)
        answer, arrays, error = json.loads(line)
        if error:
            raise InputError(
                f"{library} cannot read it: {error.split('. If you')[0].removesuffix(': iostream error')[:200]}", path
            )
        for name, (dtype, shape) in arrays.items():
            answer[name] = np.empty(shape, dtype)
            if process.stdout.readinto(answer[name].reshape(-1).view(np.uint8)) < answer[name].nbytes:  # type: ignore[attr-defined]
                raise InputError(f"it is damaged: {library} crashed or hung on it", path)
        healthy = True
        return answer
    finally:
        watchdog.cancel()
        watchdog.join()
        if healthy:
            _idle.put(process)
        else:
            _stop(process)


def _take_process() -> subprocess.Popen[bytes]:
    while True:
        try:
            process = _idle.get_nowait()
        except queue.Empty:
            # -P keeps the working folder, which may hold anything, off the path.
            return subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        if process.poll() is None:
            return process
        _stop(process)


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.communicate()


@atexit.register
def _stop_idle_processes() -> None:
    while not _idle.empty():
        _stop(_idle.get())


def _serve() -> None:
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        if hard == resource.RLIM_INFINITY or hard > MAX_MEMORY_BYTES:
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Whatever a library prints must not end up among the answers.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    for line in sys.stdin:
        reader, path = json.loads(line)
        try:
            answer, error = resolve_name(reader)(path), ""
        except Exception as failure:
            answer, error = {}, str(failure) or type(failure).__name__
        arrays = {name: answer.pop(name) for name in list(answer) if isinstance(answer[name], np.ndarray)}
        listed = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
        output.write(json.dumps([answer, listed, error]).encode() + b"\n")
        output.writelines(array.tobytes() for array in arrays.values())
        output.flush()


if __name__ == "__main__":
    _serve()
