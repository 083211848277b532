"""Example poses, splines, the pose graph and joint statistics."""
