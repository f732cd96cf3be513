"""Saliency maps, and their ranking over atlas regions."""
