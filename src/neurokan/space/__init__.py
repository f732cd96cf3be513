"""Volumes, the MNI template and the atlas."""
