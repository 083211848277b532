"""The panel of videos and people, and its dialogs."""
