"""Runs OpenCV's C++ SURF for `benchmarks.surf`, in the peer's own Python 3.7: REQUEST.npz RESULT.npz."""

import sys
import time

import cv2
import numpy as np

request = np.load(sys.argv[1])
result = {}
for job, (image, threshold, upright, extended, repeats) in enumerate(request["jobs"].tolist()):
    grey = request[f"image{image}"]
    surf = cv2.xfeatures2d.SURF_create(threshold, 4, 3, bool(extended), bool(upright))
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        points, descriptors = surf.detectAndCompute(grey, None)
        seconds.append(time.perf_counter() - start)
    result[f"points{job}"] = np.array([(*p.pt, p.size, p.angle, p.response) for p in points], np.float32)
    result[f"descriptors{job}"] = descriptors
    result[f"seconds{job}"] = np.median(seconds)
np.savez(sys.argv[2], threads=cv2.getNumThreads(), **result)
