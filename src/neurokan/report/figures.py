"""The figures of performance."""

from collections.abc import Collection
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.stats import binomtest
from sklearn.metrics import auc, roc_curve

from neurokan.report.study import Result
from neurokan.space.volume import Array

BLUE, ORANGE, GREY = "#1f5f8b", "#d9730d", "#8a939b"
_MODELS_DRAWN = 10


def roc(result: Result) -> Figure:
    """A curve for each of the first experiments; with more than two classes, the mean of the classes'."""
    curves = {}
    for name, tested in islice(result.predictions.items(), _MODELS_DRAWN):
        if not (own := list(_class_curves(result, tested).values())):
            continue
        false_rate = np.linspace(0, 1, 501)
        mean = false_rate, np.mean([np.interp(false_rate, *curve) for curve in own], axis=0)
        curves[name] = own[0] if len(own) == 1 else mean
    return _curves(curves, dashed=result.baselines)


def roc_by_class(result: Result) -> Figure:
    return _curves(_class_curves(result, result.predictions[result.run.experiment]))


def _class_curves(result: Result, tested: pd.DataFrame) -> dict[str, tuple[Array, Array]]:
    """Each class against the rest; of two classes, only the patients."""
    classes, columns = result.run.classes, result.run.columns
    return {
        classes[index]: roc_curve(tested["target"] == index, tested[columns[index]])[:2]
        for index in range(len(classes) == 2, len(classes))
        if 0 < (tested["target"] == index).mean() < 1
    }


def _curves(curves: dict[str, tuple[Array, Array]], dashed: Collection[str] = ()) -> Figure:
    figure = Figure()
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    for name, (false_rate, true_rate) in curves.items():
        style: Any = {"linestyle": "--", "linewidth": 1} if name in dashed else {"linewidth": 1.5}
        label = f"{name} {auc(false_rate, true_rate):.2f}"
        axes.plot([0, *false_rate], [0, *true_rate], label=label, **style)
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")
    axes.legend(loc="lower right", fontsize=7, handlelength=1.5, labelspacing=0.25, borderaxespad=0)
    return figure


def calibration(result: Result) -> Figure:
    """Subjects in groups of equal size, by their probability of not being a control."""
    figure = Figure()
    axes, risk = figure.subplots(), 1 - result.probabilities[:, 0]
    groups = np.array_split(risk.argsort(), int(np.clip(len(risk) // 20, 3, 10)))
    groups = [group for group in groups if len(group)]
    tests = [binomtest(int(np.count_nonzero(result.targets[group])), len(group)) for group in groups]
    shares = np.array([test.statistic for test in tests])
    limits = np.array([test.proportion_ci(method="wilson") for test in tests]).T
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    axes.errorbar(
        [risk[group].mean() for group in groups],
        shares,
        abs(limits - shares),
        fmt="o-",
        color=BLUE,
        linewidth=1,
        markersize=4,
    )
    axes.set(xlabel="Predicted probability", ylabel=f"Share not {result.run.classes[0]}", aspect="equal")
    return figure


def confusion(result: Result) -> Figure:
    figure = Figure()
    axes, counts, classes = figure.subplots(), result.confusion, result.run.classes
    shares = counts / np.maximum(1, counts.sum(1, keepdims=True))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1.15)
    size = 12 if len(classes) < 3 else 8
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, str(count), ha="center", va="center", color=colour, fontsize=size)
    slant: Any = {"rotation": 35, "ha": "right"} if sum(map(len, classes)) > 20 else {}
    axes.set_xticks(range(len(classes)), classes, **slant)
    axes.set_yticks(range(len(classes)), classes)
    axes.set(xlabel="Predicted", ylabel="True")
    axes.tick_params(labelsize=7 if slant else 9)
    axes.spines[:].set_visible(False)
    return figure


def learning(result: Result, measure: str = "loss") -> Figure:
    figure = Figure()
    axes = figure.subplots()
    for history in result.histories:
        chosen = history[history["chosen"] == "true"]
        axes.plot(history["epoch"], history[f"train_{measure}"], color=BLUE, linewidth=1)
        axes.plot(history["epoch"], history[f"validation_{measure}"], color=ORANGE, linewidth=1)
        axes.plot(chosen["epoch"], chosen[f"validation_{measure}"], "o", color=ORANGE, markersize=4)
    hybrid = measure == "loss" and not result.run.slices
    axes.legend(["training" + " (hybrid loss)" * hybrid, "validation", "chosen epoch"], fontsize=8)
    axes.set(xlabel="Epoch", ylabel=measure.capitalize(), xlim=(0, None), ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def accuracy(result: Result) -> Figure:
    return learning(result, "accuracy")
