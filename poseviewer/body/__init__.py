"""Skeletons, the 15-landmark body, joint angles, cameras and error measures."""
