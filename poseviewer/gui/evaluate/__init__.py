"""The Evaluate workspace: errors against labels, as tables and plots."""
