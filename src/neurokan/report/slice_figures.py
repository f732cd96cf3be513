"""The figures that show slices."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neurokan.report.study import Result
from neurokan.space.volume import Array

_WRONG = "#b3261e"


def show_slice(axes: Axes, pixels: Array, heat: Array | None = None) -> None:
    axes.imshow(pixels, cmap="gray", vmin=0, vmax=1)
    if heat is not None:
        axes.imshow(heat, cmap="autumn", vmin=0, vmax=1, alpha=np.clip(heat - 0.25, 0, 0.6))
    axes.set_axis_off()


def examples(result: Result) -> Figure:
    """Each slice, with its Grad-CAM below it."""
    saved, classes = np.load(result.run.examples), result.run.classes
    count = len(saved["images"])
    figure = Figure(figsize=(1.35 * max(count, 6), 3.2))
    for at, (plain, heated) in enumerate(figure.subplots(2, count, squeeze=False).T):
        target, probabilities, heat = (saved[name][at] for name in ("targets", "probabilities", "heat"))
        show_slice(plain, saved["images"][at])
        show_slice(heated, saved["images"][at], heat)
        called = probabilities.argmax()
        plain.set_title(f"true\n{classes[target]}", fontsize=7.5)
        colour = "black" if called == target else _WRONG
        heated.set_title(
            f"predicted, p = {probabilities[called]:.2f}\n{classes[called]}", fontsize=7.5, color=colour
        )
    return figure


def feature_maps(result: Result) -> Figure:
    features = np.load(result.run.examples)["features"]
    figure = Figure(figsize=(10.8, 4))
    for stage, (row, maps) in enumerate(zip(figure.subplots(*features.shape[:2]), features, strict=True), 1):
        for axes, channel in zip(row, maps, strict=True):
            axes.imshow(channel)
            axes.set(xticks=[], yticks=[])
            axes.spines[:].set_visible(False)
        row[0].set_ylabel(f"Stage {stage}")
    return figure
