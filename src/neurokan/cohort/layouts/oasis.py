"""The scans of OASIS-1 and OASIS-2, which come as pairs of .hdr and .img files."""

import re
from collections.abc import Sequence

from neurokan.cohort.layouts.image import Image
from neurokan.cohort.listing import File, ends_with
from neurokan.cohort.names import natural_order

_VISIT = re.compile(r"(?:^|/)(OAS[12]_\d{4})_(MR\d)(?=[/_])")
_AS_ACQUIRED = re.compile(r"(_sbj_111|mpr-\d+(_anon|\.nifti))\.hdr$")


def find_oasis(files: Sequence[File]) -> tuple[list[Image], list[File]]:
    """The images, and the other files. The average of a visit's scans comes before each alone."""
    images, others = [], []
    for file in files:
        visit = ends_with(file.name, ".hdr") and _VISIT.search(f"{file.root.name}/{file.path}")
        if not visit:
            others.append(file)
            continue
        rank = ("sbj_111" not in file.name, natural_order(file.name))
        unusable = "" if _AS_ACQUIRED.search(file.name) else "derived from a scan"
        images.append(Image(visit[1], visit[2], file.path, [file], rank=rank, unusable=unusable))
    return images, others
