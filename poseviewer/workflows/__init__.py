"""What users do, as plain functions with progress and cancel."""
