"""The series of a raw ADNI download: SUBJECT/DESCRIPTION/DATE_TIME/I123 (or S123)/files."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date

from neurokan.cohort.layouts.adni_series import series_rank, why_unusable
from neurokan.cohort.layouts.image import Image
from neurokan.cohort.listing import NIFTI_SUFFIXES, File, ends_with, image_ending, may_be_dicom
from neurokan.cohort.names import adni_id

_FOLDER = re.compile(
    r"(?:^|/)(?P<subject>\d{3}_[A-Z]_\d{4,5})/(?P<description>[^/]+)/"
    r"(?P<day>\d{4}-\d\d-\d\d)(?P<time>[^/]*)/(?P<last>[IS]\d+)$"
)
_LOOSE_FILE = re.compile(
    r"ADNI_(?P<subject>\d{3}_S_\d{4,5})_MR_(?P<description>.+?)_+(?:Br|br_raw)_\d+.*_(?P<last>I\d+)\.nii"
    r"(?P<day>)(?P<time>)"
)
_IMAGE_ID = re.compile(r"_(I\d+)\.[.\w]+$")


def find_adni(
    files: Sequence[File], prefer: str, loose: Callable[[str], bool]
) -> tuple[list[Image], list[File]]:
    """The images, and the files outside the layout. For `loose` subjects, a file's name is enough."""
    series: dict[tuple[str, ...], list[tuple[File, re.Match[str]]]] = defaultdict(list)
    sidecars, others = {}, []
    for file in files:
        named = _IMAGE_ID.search(file.name)
        nifti = ends_with(file.name, NIFTI_SUFFIXES)
        match = _FOLDER.search(f"{file.root.name}/{file.folder}")
        if not match and (by_name := _LOOSE_FILE.match(file.name)) and loose(by_name["subject"]):
            match = by_name
        if named and ends_with(file.name, ".xml"):
            sidecars[named[1]] = file
        elif not match:
            others.append(file)
        elif nifti or may_be_dicom(file.name):
            image_id = named[1] if named and match["last"].startswith("S") else match["last"]
            key = (match["subject"], match["description"], match["day"], image_id, file.name * nifti)
            series[key].append((file, match))

    sharing = Counter(parts[0][0].folder for key, parts in series.items() if not key[-1])
    images = []
    for (subject, description, day, image_id, nifti_name), parts in series.items():
        first, match = parts[0]
        ending = image_ending(first.name) if match["last"].startswith("S") and not nifti_name else ""
        slices = f"{first.folder}/*{ending}" if ending and sharing[first.folder] > 1 else first.folder
        images.append(
            Image(
                subject,
                session=day,
                path=first.path if nifti_name else slices,
                files=[file for file, _ in parts],
                ending=ending,
                covariates={"image_id": image_id, "series": description},
                day=_day(day),
                rank=(*series_rank(description, prefer), match["time"], int(image_id[1:]), nifti_name),
                unusable=why_unusable(description) if adni_id(subject) else "a scanner's test object",
                sidecar=sidecars.get(image_id),
            )
        )
    return images, others


def _day(text: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text)
    return None
