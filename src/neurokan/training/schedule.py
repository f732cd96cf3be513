"""How the learning rate and the logits constraint change over a run."""

import math

_RISE_SHARE = 0.25
_FLOOR = 0.04
# The paper's 20 of 100 epochs, as a share, so that a short run uses the constraint too.
_UNCONSTRAINED_SHARE = 0.2
_HALVINGS = 5
_STEP_AT = 0.8


def one_cycle(step: int, steps: int) -> float:
    """The share of the peak learning rate at a step counted from 0: a linear rise, a cosine fall."""
    progress = (step + 0.5) / steps
    if progress < _RISE_SHARE:
        return _FLOOR + (1 - _FLOOR) * progress / _RISE_SHARE
    return (1 + math.cos(math.pi * (progress - _RISE_SHARE) / (1 - _RISE_SHARE))) / 2


def halving(step: int, steps: int) -> float:
    """MPF-KANSC's schedule: 1 for the first fifth of the run, then half as much for each further fifth."""
    return 0.5 ** (_HALVINGS * step // steps)


def one_step(step: int, steps: int) -> float:
    """KARNet's paper gives only a range of ten to one: the last fifth of the run is at its low end."""
    return 1 if step < _STEP_AT * steps else 0.1


SCHEDULES = {"one-cycle": one_cycle, "halving": halving, "step": one_step}


def constraint_ramp(epoch: int, epochs: int, ramp_share: float) -> float:
    """The share of the constraint's weight in an epoch counted from 1."""
    free = round(_UNCONSTRAINED_SHARE * epochs)
    return min(1.0, max(0, epoch - free) / max(1, min(epochs - free, round(ramp_share * epochs))))
