"""From vote maps or 2D landmarks to 3D poses."""
