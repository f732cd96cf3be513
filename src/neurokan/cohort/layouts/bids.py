"""The T1 scans of a BIDS data set."""

import re
from collections import defaultdict
from collections.abc import Sequence

from neurokan.cohort.layouts.image import Image
from neurokan.cohort.listing import NIFTI_SUFFIXES, File, ends_with
from neurokan.cohort.names import natural_order
from neurokan.errors import InputError

_IN_SUBJECT = re.compile(r"(?P<top>(?:.*/)??)(?P<subject>sub-[^/]+)/(?:(?P<session>ses-[^/]+)/)?(?P<rest>.+)")
_T1 = re.compile(r"anat/(?P<stem>sub-[^/]+_T1w)\.nii(\.gz)?")
_NOT_RAW = re.compile(r"(^|/)(derivatives|sourcedata|code)/")
_NOT_MAGNITUDE = re.compile(r"_part-(phase|real|imag)_")


def find_bids(files: Sequence[File]) -> tuple[list[Image], list[File], list[File]]:
    """The images, the data set's own tables, and the files outside it."""
    matches = {file: match for file in files if (match := _IN_SUBJECT.fullmatch(file.path))}
    tops = {match["top"] for match in matches.values() if _T1.fullmatch(match["rest"])}
    tops = {top for top in tops if not _NOT_RAW.search(top)}
    sidecars = {file.path: file for file in matches if file.name.endswith(".json")}
    images, tables, others = [], [], []
    for file in files:
        match = matches.get(file)
        if match and match["top"] in tops:
            if file.name.endswith("_sessions.tsv"):
                tables.append(file)
            elif ends_with(file.name, NIFTI_SUFFIXES):
                t1 = _T1.fullmatch(match["rest"])
                image = Image(match["subject"], match["session"] or "", file.path, [file])
                image.rank = ("_ce-" in file.name, natural_order(file.name.partition("_T1w")[0]))
                image.unusable = "" if t1 and not _NOT_MAGNITUDE.search(file.name) else "not a T1 scan"
                image.sidecar = sidecars.get(f"{file.folder}/{t1['stem']}.json") if t1 else None
                images.append(image)
        elif file.path in {f"{top}participants.tsv" for top in tops}:
            tables.append(file)
        elif not (tops and _NOT_RAW.search(file.path)):
            others.append(file)
    if len(tops) > 1:
        _refuse_namesakes([matches[image.files[0]] for image in images], images)
    return images, tables, others


def _refuse_namesakes(matches: list[re.Match[str]], images: list[Image]) -> None:
    """Two data sets may each have a `sub-01`. A second copy of one set, as in its zip, does no harm."""
    sizes: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for match, image in zip(matches, images, strict=True):
        sizes[image.subject][match["top"]].add(image.files[0].size)
    for subject, by_top in sizes.items():
        if len(set(map(frozenset, by_top.values()))) > 1:
            places = " and in ".join(top or "." for top in by_top)
            raise InputError(
                f"{images[0].files[0].root} has {subject} in {places}, with different scans. "
                "Name one data set, or list the scans in a table under ids that differ."
            )
