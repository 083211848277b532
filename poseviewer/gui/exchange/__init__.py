"""The dialogs that bring work in and take results out."""
