from pathlib import Path

import pandas as pd

from neurokan.cohort.covariates import known_covariates
from neurokan.cohort.index import DescribedIndex
from neurokan.evaluation.tables import BREAKDOWN_COLUMNS, METRIC_COLUMNS
from neurokan.explain.own_atlas import chosen_atlas
from neurokan.predict.bundle import load_bundle
from neurokan.predict.cohort import predict_cohort, with_unused
from neurokan.predict.external import score_external
from neurokan.predict.pages import Pages
from neurokan.tables import read_tsv, write_tsv
from neurokan.training.hardware import choose_device


def main(
    tasks: dict[str, dict[str, str]],
    device: str,
    bundle: Path,
    root: Path,
    atlas: Path | None,
    atlas_names: Path | None,
    **files: Path,
) -> None:
    loaded = load_bundle(bundle, choose_device(device))
    index, out = DescribedIndex.model_validate_json(files["described"].read_bytes()), Path()
    qc, excluded, found, scans = (read_tsv(files[name]) for name in ("qc", "excluded", "found", "scans"))
    for folder in ("pages", "report-files"):
        (out / folder).mkdir(exist_ok=True)
    pages = Pages(loaded.card, chosen_atlas(atlas, atlas_names), bool((qc["synthetic"] == "true").any()), out)
    rows = predict_cohort(loaded, index, tasks[loaded.card.task], qc, root, files["qc"].parent, pages.subject)
    rows = with_unused(rows, excluded, found)
    result = score_external(loaded.card, rows, qc, known_covariates(scans), out / "work/external")
    write_tsv(out / "predictions.tsv", rows)
    tables = {
        "metrics": result.all_metrics if result else pd.DataFrame(columns=METRIC_COLUMNS),
        "breakdowns": result.breakdowns if result else pd.DataFrame(columns=BREAKDOWN_COLUMNS),
    }
    for name, table in tables.items():
        write_tsv(out / f"{name}.tsv", table.assign(caveat=index.caveat) if index.caveat else table)
    pages.report(rows, result, index, known_covariates(scans))
