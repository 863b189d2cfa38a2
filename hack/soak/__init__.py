"""A seeded random run of faults, edits and node churn, checked against a model of the contract."""
