"""The figures that show regions on the brain. They show the template, never a person."""

import io
import warnings
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from neurokan.explain.evidence import TOP
from neurokan.explain.methods import PAPERS
from neurokan.space.atlas import Atlas
from neurokan.space.template import CROP, cropped_template
from neurokan.space.volume import Array, Volume

OUTLINED, VIEWER_STEP_MM = 5, 4
_COLOURS, _EDGE_R = mpl.colormaps["autumn"], 0.5


def _painted(heat: Volume) -> Array:
    """The template in RGB, with the map from its median in the brain to its peak."""
    anatomy, values = cropped_template().data, heat.resampled(CROP).data
    low, high = max(0, np.median(values[anatomy > 0])), values[anatomy > 0].max()
    share = np.clip((values - low) / (high - low or 1), 0, 1) * (anatomy > 0)
    opacity = np.clip(2 * share - 0.3, 0, 0.85)[..., None]
    warm = _COLOURS(share, bytes=True)[..., :3]
    return ((1 - opacity) * (232 * anatomy[..., None]) + opacity * warm).astype(np.uint8)


def brain_map(heat: Volume, atlas: Atlas, ranking: pd.DataFrame) -> Figure:
    """Cut through the top region."""
    painted, labels = _painted(heat), atlas.with_ventricles.labels.resampled(CROP, order=0).data
    top = np.isin(labels, ranking["region_id"][:OUTLINED])
    centre = CROP.indices_of(ranking[["x", "y", "z"]][:1].to_numpy())[0].round().clip(0, 159).astype(int)
    figure = Figure(figsize=(8, 3), facecolor="black")
    for axis, axes in enumerate(figure.subplots(1, 3, width_ratios=[192, 160, 135])):
        axes.imshow(painted.take(centre[axis], axis).swapaxes(0, 1), origin="lower")
        if (outlined := top.take(centre[axis], axis).T).any():
            axes.contour(outlined, [0.5], colors="#4fd1ff", linewidths=0.7)
        axes.set_title(
            f"{'xyz'[axis]} = {centre[axis] + CROP.affine[axis, 3]:.0f} mm", color="white", fontsize=9
        )
        for side, letter in zip((0.03, 0.93), "LR" if axis else "PA", strict=True):
            axes.text(side, 0.92, letter, color="white", transform=axes.transAxes)
        axes.set_axis_off()
    bar = figure.colorbar(mpl.cm.ScalarMappable(cmap=_COLOURS), ax=figure.axes, shrink=0.6)
    bar.set_ticks([0, 1], labels=["median", "peak"], color="white")
    return figure


def viewer_strips(heat: Volume, ranking: pd.DataFrame) -> list[dict[str, Any]]:
    """For each axis: its slices side by side in one JPEG, and which of them holds the top region."""
    painted, strips = _painted(heat), []
    for axis, name in enumerate("xyz"):
        slices = np.moveaxis(painted, axis, 0)[::VIEWER_STEP_MM]
        Image.fromarray(np.concatenate(np.rot90(slices, axes=(1, 2)), axis=1)).save(
            jpeg := io.BytesIO(), "JPEG", quality=85
        )
        first = int(CROP.affine[axis, 3])
        start = int(np.clip(round((ranking[name].iloc[0] - first) / VIEWER_STEP_MM), 0, len(slices) - 1))
        strips.append(
            {"axis": name, "jpeg": jpeg.getvalue(), "shape": slices.shape, "first": first, "start": start}
        )
    return strips


def _matrices(correlations: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """By plane, with the regions in the order of their ranks."""
    planes = correlations[correlations["plane"] != "fused"].groupby("plane", sort=False)
    return {
        str(plane): part.pivot(index="region", columns="other", values="r").loc[order, order]
        for plane, part in planes
        for order in [part["region"].unique()]
    }


def correlation_maps(correlations: pd.DataFrame) -> Figure:
    matrices = _matrices(correlations)
    figure = Figure(figsize=(3.7 * max(3, len(matrices)), 3.9))
    for axes, (plane, matrix) in zip(
        figure.subplots(1, len(matrices), squeeze=False)[0], matrices.items(), strict=True
    ):
        image = axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1)
        axes.set_xticks(range(len(matrix)), matrix.columns, rotation=90, fontsize=6)
        axes.set_yticks(range(len(matrix)), matrix.index, fontsize=6)
        axes.set_title(plane)
        axes.spines[:].set_visible(False)
    figure.colorbar(image, ax=figure.axes, shrink=0.6, label="r")
    return figure


def connectomes(correlations: pd.DataFrame, regions: pd.DataFrame) -> Figure:
    from nilearn.plotting import plot_connectome  # seconds to import, and only this figure needs it

    matrices, ranked = (
        _matrices(correlations),
        regions[(regions["method"] == PAPERS) & (regions["rank"] <= TOP)],
    )
    figure = Figure(figsize=(8, 2.4 * len(matrices)))
    figure.set_layout_engine("none")
    for at, (plane, matrix) in enumerate(matrices.items(), 1):
        centres = ranked[ranked["plane"] == plane].set_index("region").loc[matrix.index, ["x", "y", "z"]]
        place = (0.02, 0.04 + 0.96 * (1 - at / len(matrices)), 0.96, 0.92 / len(matrices))
        edges = matrix.where(matrix.abs() >= _EDGE_R, 0).to_numpy() * (1 - np.eye(len(matrix)))
        with warnings.catch_warnings(action="ignore"):  # of a graph without edges
            plot_connectome(
                edges,
                centres.to_numpy(),
                node_color="#1c252c",
                node_size=14,
                edge_threshold=_EDGE_R,
                edge_cmap="RdBu_r",
                edge_vmin=-1,
                edge_vmax=1,
                edge_kwargs={"linewidth": 0.7},
                figure=figure,
                axes=place,
                colorbar=bool(edges.any()),  # without edges nilearn has no scale to draw
            )
        figure.text(0.01, place[1] + place[3], plane, va="top", weight="bold")
    return figure
