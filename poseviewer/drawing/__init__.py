"""Overlays, heatmaps, the 3D scene and plots, for both the window and exports."""
