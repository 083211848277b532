"""Frame-exact video and image folders, and the frame cache."""

# The rate of folders and tables that have no times of their own.
DEFAULT_FPS = 30.0
