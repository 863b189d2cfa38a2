"""Faults between the operator and a real API server, and the watch that checks nothing is lost to them."""
