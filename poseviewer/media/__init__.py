"""Frame-exact video and image folders, and the frame cache."""
