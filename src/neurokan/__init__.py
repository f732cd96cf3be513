"""From raw MRI scans to an honest, explained Alzheimer's classifier."""

__version__ = "0.3.0"
