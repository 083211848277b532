"""The default estimator: a learned proposal, the best path over time, and a fit to the evidence."""
