"""Splits, the training cache and the training loop."""
