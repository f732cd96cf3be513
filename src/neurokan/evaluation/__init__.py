"""Metrics from out-of-fold predictions."""
