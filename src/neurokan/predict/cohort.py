"""A whole new cohort through a bundle: a row for every image, and a page for every subject."""

import logging
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from neurokan.cohort.index import CohortIndex
from neurokan.cohort.tasks import label_key
from neurokan.errors import ScanError
from neurokan.predict.bundle import Bundle
from neurokan.predict.scans import Prediction, predict_slice, predict_volume

SLICES_SHOWN = 6

log = logging.getLogger(__name__)


def predict_cohort(
    bundle: Bundle,
    index: CohortIndex,
    labels: dict[str, str],
    qc: pd.DataFrame,
    root: Path,
    derivatives: Path,
    write_page: Callable[[str, pd.DataFrame, dict[str, Prediction]], str],
) -> pd.DataFrame:
    """`write_page` gets a subject's name, rows and predictions by image, and returns its page's path."""
    card = bundle.card
    columns, known, parts = [f"p_{name}" for name in card.classes], set(card.trained_on), []
    class_of = defaultdict(str, {label_key(label): of for label, of in labels.items()})
    subjects = qc.assign(scan=list(index.scans)).groupby("subject", sort=False)
    for done, (subject, own) in enumerate(subjects, 1):
        found, reasons = {}, {}
        shown = own["image"].iloc[np.linspace(0, len(own) - 1, SLICES_SHOWN).round().astype(int)].to_list()
        for row in own[own["status"] == "ok"].itertuples():
            try:
                if index.slices:
                    place = index.scans[row.scan].candidates[0].places[0]
                    found[row.image] = predict_slice(root, place, bundle, row.image in shown)
                else:
                    found[row.image] = predict_volume(derivatives / row.volume, bundle)
            except ScanError as error:
                reasons[row.image] = str(error)
        chances = {image: one.probabilities for image, one in found.items()}
        rows = own[["subject", "image"]].assign(
            predicted=[
                card.classes[chances[image].argmax()] if image in found else "" for image in own["image"]
            ]
        )
        rows[columns] = [chances.get(image, np.full(len(columns), np.nan)).round(6) for image in own["image"]]
        rows["reason"] = own["image"].map(reasons).fillna(own["reason"])
        rows["trained_on"] = np.where(
            own["source_sha256"].isin(known) | own["sha256"].isin(known), "true", "false"
        )
        rows["class"] = class_of[label_key(index.labels[subject])]
        parts.append(
            rows.assign(page=write_page(own["scan"].iloc[0].partition("_")[0], rows, found) if found else "")
        )
        log.info("subject %d/%d", done, len(subjects))
    return pd.concat(parts, ignore_index=True)


def with_unused(rows: pd.DataFrame, excluded: pd.DataFrame, images: pd.DataFrame) -> pd.DataFrame:
    """Add a row for each person without a usable scan, and for each visit that was passed over."""
    visits = images[images["use"] == "from another visit"].drop_duplicates(["subject", "session"])
    visits = visits.assign(reason="one visit of each person is used; list the others in a table")
    unused = pd.concat([excluded[excluded["image"] != ""], visits])[["subject", "image", "reason"]]
    table = pd.concat([rows, unused.assign(trained_on="false")], ignore_index=True)
    return table.fillna(dict.fromkeys(["predicted", "class", "page"], ""))
