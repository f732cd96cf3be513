"""Turn templates, figures and tables into pages that open offline, and into files of their own."""

import base64
import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure

from neurokan.files import atomic
from neurokan.tables import write_tsv

_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "figure.figsize": (3.4, 3.0),
    "text.parse_math": False,  # class names are users' text
    "pdf.fonttype": 42,  # journals want text that can be edited
}


class Press:
    def __init__(
        self, marks: Sequence[str], folder: Path | None = None, templates: Sequence[Path] = ()
    ) -> None:
        """`marks` stay with each figure and table, also when one is copied out. `folder` gets their files."""
        self._marks, self._folder = [mark for mark in marks if mark], folder
        self._uses: Counter[str] = Counter()
        loader = FileSystemLoader([*templates, Path(__file__).parent])
        self._environment = Environment(
            loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        self._environment.globals |= {"draw": self._draw, "keep": self._keep, "data_uri": data_uri}

    def render(self, template: str, **values: Any) -> str:
        return self._environment.get_template(template).render(values)

    def _draw(self, name: str, mark: str, make: Callable[..., Figure], *arguments: Any) -> str:
        with mpl.rc_context(_STYLE):
            figure = make(*arguments)
            if marks := self._with(mark):
                figure.supxlabel(marks, x=0.01, ha="left", color="#d9730d", fontsize=7, wrap=True)
            figure.savefig(buffer := io.BytesIO(), format="png", dpi=180)
            if self._folder:
                figure.set_layout_engine("none")  # it is laid out already
                with atomic(self._folder / self._file(name, "pdf")) as scratch:
                    figure.savefig(scratch, dpi=300, metadata={"CreationDate": None})
        return data_uri("png", buffer.getvalue())

    def _keep(self, name: str, mark: str, table: pd.DataFrame, corner: str) -> str:
        if self._folder:
            table, marks = table.rename_axis(corner).reset_index(allow_duplicates=True), self._with(mark)
            write_tsv(self._folder / self._file(name, "tsv"), table.assign(caveat=marks) if marks else table)
        return ""

    def _with(self, mark: str) -> str:
        return ", ".join([*self._marks, *[mark] * bool(mark)])

    def _file(self, name: str, ending: str) -> str:
        stem = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
        self._uses[stem + ending] += 1
        return f"{stem}-{self._uses[stem + ending]}".removesuffix("-1") + f".{ending}"


def data_uri(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
