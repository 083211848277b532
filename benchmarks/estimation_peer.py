"""MediaPipe Pose on videos, run by the peer's own Python: estimation_peer.py REPLY.npz VIDEO..."""

import sys
import time

import cv2
import mediapipe
import numpy as np

reply = {}
for number, path in enumerate(sys.argv[2:]):
    # The full model with its own smoothing, as it comes. Building it is left out of the time, as it is for us.
    with mediapipe.solutions.pose.Pose(model_complexity=1) as pose:
        pose.process(np.zeros((64, 64, 3), np.uint8))
        start, video, rows = time.perf_counter(), cv2.VideoCapture(path), []
        while (picture := video.read()[1]) is not None:
            found = pose.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
            row = np.full((33, 5), np.nan)
            if found.pose_landmarks:
                height, width = picture.shape[:2]
                row[:, :2] = [(p.x * width - 0.5, p.y * height - 0.5) for p in found.pose_landmarks.landmark]
                row[:, 2:] = [(p.x * 1000, p.y * 1000, p.z * 1000) for p in found.pose_world_landmarks.landmark]
            rows.append(row)
        reply[f"seconds{number}"], reply[f"points{number}"] = time.perf_counter() - start, np.array(rows)
np.savez(sys.argv[1], **reply)
