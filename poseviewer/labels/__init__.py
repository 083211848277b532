"""The project file: points, people and reversible edits."""
