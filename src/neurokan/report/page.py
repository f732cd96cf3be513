"""Fill the report's template."""

import base64
import io
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import matplotlib as mpl
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure

from neurokan import __version__
from neurokan.explain.methods import METHODS
from neurokan.report import cohort, figures, performance, slice_figures
from neurokan.report.cautions import cautions
from neurokan.report.study import Result, Study

_GALLERY_SCANS = 12
_TOOLS_FOR_VOLUMES = ["deepbet", "SimpleITK", "dcm2niix", "nilearn"]


def render(study: Study) -> str:
    def draw(make: Callable[[Result], Figure], result: Result) -> str:
        buffer = io.BytesIO()
        with mpl.rc_context(figures.STYLE):
            figure = make(result)
            # A figure copied out of the page keeps its labels.
            marks = ["synthetic"] * study.synthetic + ["loose labels"] * bool(study.index.caveat)
            marks += ["shuffled labels"] * study.settings.training.shuffle_labels
            if marks := marks + [f"leaky, from {result.leak}"] * bool(result.leak):
                figure.supxlabel(
                    ", ".join(marks), x=0.01, ha="left", color=figures.ORANGE, fontsize=7, wrap=True
                )
            figure.savefig(buffer, format="png", dpi=180)
        return _data_uri("png", buffer.getvalue())

    labelled = study.qc.assign(label=study.scans["label"])
    # Pictures of scans that were never registered show the whole head, and stay out.
    pictured = labelled[labelled["correlation"].notna()].sort_values(["status", "correlation"])

    tools = (
        ["torch"] + ["timm"] * bool(study.results[0].by_slice) + _TOOLS_FOR_VOLUMES * (not study.index.slices)
    )
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        study=study,
        cautions=list(cautions(study)),
        demographics=cohort.demographics(study.people),
        breakdowns=cohort.breakdowns(study.people),
        flow=cohort.flow(study.scans, study.excluded, study.people, study.splits),
        gallery=pictured.head(_GALLERY_SCANS),
        picture=lambda name: _data_uri("jpeg", (study.derivatives / name).read_bytes()),
        draw=draw,
        figures=figures,
        slice_figures=slice_figures,
        performance=performance,
        methods=METHODS,
        versions={"neurokan": __version__} | {tool: version(tool) for tool in tools},
    )


def _data_uri(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
