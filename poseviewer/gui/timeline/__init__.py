"""The timeline under the video."""
