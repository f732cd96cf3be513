"""The pages of a prediction: one for each subject, and the report of them all."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from neurokan.cohort.index import BY_NOTHING, DescribedIndex
from neurokan.explain.methods import DEFAULT, METHODS
from neurokan.explain.reading import Reader, reader
from neurokan.files import write_text
from neurokan.predict.card import Card
from neurokan.predict.scans import Prediction
from neurokan.report import figures, performance
from neurokan.report.cautions import class_sizes, confounds
from neurokan.report.cohort import demographics
from neurokan.report.press import Press
from neurokan.report.region_figures import brain_map
from neurokan.report.slice_figures import show_slice
from neurokan.report.study import Result
from neurokan.space.atlas import Atlas
from neurokan.space.volume import Grid, Volume

_REGIONS_SHOWN = 10


class Pages:
    def __init__(self, card: Card, atlas: Atlas, synthetic: bool, out: Path) -> None:
        self._card, self._atlas, self._out = card, atlas, out
        self._grid = Grid(tuple(card.preprocessing.shape), np.array(card.preprocessing.affine))
        self._synthetic = synthetic or card.synthetic
        self._reader: Reader | None = None

    def subject(self, name: str, rows: pd.DataFrame, found: dict[str, Prediction]) -> str:
        volumes = {image: self._regions(one) for image, one in found.items() if not self._card.usual_slices}
        slices = {image: one for image, one in found.items() if one.pixels is not None}
        folds = np.mean([one.folds for one in found.values()], axis=0)
        page = self._render(
            "subject",
            None,
            rows=rows,
            folds=folds,
            volumes=volumes,
            slices=slices,
            atlas=self._atlas,
            brain_map=brain_map,
            slice_maps=_slice_maps,
        )
        write_text(self._out / (path := f"pages/{name}.html"), page)
        return path

    def report(
        self, rows: pd.DataFrame, result: Result | None, index: DescribedIndex, covariates: pd.DataFrame
    ) -> None:
        more, cohort = [*index.notes], None
        if result:
            tested = result.predictions[self._card.network]
            people = tested.assign(label=np.take(self._card.classes, tested["target"])).join(
                covariates, on="subject"
            )
            more += [f"The labels follow {index.caveat}."] * bool(index.caveat)
            more += [*class_sizes(result), *confounds(self._card.task, people)]
            cohort = demographics(people.sort_values("target"))
        if result and index.subjects_from == BY_NOTHING:
            more.append(
                "Nothing tells whose the slices are. Each counts as a person, which narrows the intervals."
            )
        page = self._render(
            "report",
            self._out / "report-files",
            more,
            rows=rows,
            result=result,
            figures=figures,
            cohort=cohort,
        )
        write_text(self._out / "report.html", page)

    def _render(self, name: str, folder: Path | None, more: Sequence[str] = (), **values: Any) -> str:
        press = Press(["synthetic" * self._synthetic], folder, [Path(__file__).parent])
        banner = "For research, not for diagnosis" + ". Synthetic data" * self._synthetic
        cautions = [*self._cautions(values["rows"]), *more]
        shared = {"card": self._card, "banner": banner, "cautions": cautions, "performance": performance}
        return press.render(f"pages.{name}.html", **shared, **values, table=self._table(values["rows"]))

    def _cautions(self, rows: pd.DataFrame) -> Iterator[str]:
        card = self._card
        if card.synthetic:
            yield "The model was trained on synthetic scans, and says nothing about a real person."
        if card.caveat:
            yield f"The model's study used {card.caveat}."
        if not card.validation["auc"].low > 0.5:
            yield "The model did not clearly beat chance in its study, so these results mean nothing."
        if card.temperature is None:
            yield "The study had no validation data, so the probabilities are not calibrated."
        if seen := (rows["trained_on"] == "true").sum():
            yield f"Images that the model trained on: {seen}. They are no test of it, and are not scored."
        if refused := (rows["predicted"] == "").sum():
            yield f"Images that were refused: {refused} of {len(rows)}."

    def _table(self, rows: pd.DataFrame) -> pd.DataFrame:
        columns = [f"p_{name}" for name in self._card.classes]
        return rows.assign(
            file=rows["image"].str.rstrip("/").str.rpartition("/")[2],
            chance=rows[columns].max(axis=1).map(performance.chance, na_action="ignore").fillna(""),
            note=rows["reason"].where(
                rows["reason"] != "", rows["trained_on"].map({"true": "trained on", "false": ""})
            ),
        )

    def _regions(self, found: Prediction) -> tuple[Volume, pd.DataFrame]:
        heat = np.asarray(found.heat)
        self._reader = self._reader or reader(DEFAULT, self._atlas, self._grid, heat.shape)
        ranking = self._reader.regions.assign(score=self._reader.scores(heat)).nlargest(
            _REGIONS_SHOWN, "score"
        )
        cells = METHODS[DEFAULT].cells(self._grid, heat.shape)
        return Volume(heat, cells.affine), ranking.assign(
            score=ranking["score"] / (ranking["score"].abs().max() or 1)
        )


def _slice_maps(slices: dict[str, Prediction]) -> Figure:
    figure = Figure(figsize=(1.6 * max(4, len(slices)), 1.9))
    for axes, (image, one) in zip(
        figure.subplots(1, len(slices), squeeze=False)[0], slices.items(), strict=True
    ):
        show_slice(axes, np.asarray(one.pixels), one.heat)
        axes.set_title(image.rpartition("/")[2][-24:], fontsize=7)
    return figure
