"""Measures the operator on a real API server, against the same writes sent with no operator between."""
