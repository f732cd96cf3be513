"""The networks."""

from neurokan.models.kan import KAN
from neurokan.models.karnet import KARNet
from neurokan.models.mpf_kansc import MPFKANSC

__all__ = ["KAN", "MPFKANSC", "KARNet"]
