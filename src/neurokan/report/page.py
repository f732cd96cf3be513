"""Fill the report's template."""

from importlib.metadata import version
from pathlib import Path

import pandas as pd

from neurokan import __version__
from neurokan.explain.methods import METHODS
from neurokan.report import cohort, figures, performance, region_figures, region_tables, slice_figures
from neurokan.report.cautions import cautions
from neurokan.report.press import Press
from neurokan.report.references import References
from neurokan.report.study import Study

_GALLERY_SCANS = 12


def render(study: Study, folder: Path) -> str:
    """`folder` gets each figure and table as a file."""
    marks = ["synthetic"] * study.synthetic + ["loose labels"] * bool(study.index.caveat)
    marks += ["shuffled labels"] * study.settings.training.shuffle_labels
    labelled = study.qc.assign(label=study.scans["label"])
    # Pictures of scans that were never registered show the whole head, and stay out.
    pictured = labelled[labelled["correlation"].notna()].sort_values("correlation")
    failed, used = (pictured[pictured["status"] == status] for status in ("failed", "ok"))
    return Press(marks, folder).render(
        "page.html",
        study=study,
        cautions=list(cautions(study)),
        demographics=cohort.demographics(study.people),
        breakdowns=cohort.breakdowns(study.people),
        flow=cohort.flow(study.scans, study.excluded, study.people, study.splits),
        gallery=pd.concat([failed.head(_GALLERY_SCANS // 2), used]).head(_GALLERY_SCANS),
        figures=figures,
        region_figures=region_figures,
        region_tables=region_tables,
        slice_figures=slice_figures,
        performance=performance,
        methods=METHODS,
        cite=References(),
        versions={"neurokan": __version__} | {tool: version(tool) for tool in _tools(study)},
    )


def _tools(study: Study) -> list[str]:
    tools, preprocess = ["timm"] * bool(study.results[0].by_slice), study.settings.preprocess
    if study.index.slices or preprocess.engine == "none":
        return tools
    extractor = ["deepbet"] * (preprocess.extractor == "deepbet")  # HD-BET has its own environment
    return [*tools, "dcm2niix", *extractor, "SimpleITK" if preprocess.engine == "builtin" else "nipype"]
