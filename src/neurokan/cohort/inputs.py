"""Everything that the user pointed at: the images, and what the tables say of their people."""

import re
from dataclasses import dataclass
from pathlib import Path

from neurokan.cohort.cells import is_blank
from neurokan.cohort.clinical.bids import read_bids
from neurokan.cohort.clinical.find import Clinical, read_clinical
from neurokan.cohort.index import BY_TABLE
from neurokan.cohort.layouts.adni import find_adni
from neurokan.cohort.layouts.bids import find_bids
from neurokan.cohort.layouts.folder import LabelFolders, find_loose
from neurokan.cohort.layouts.image import Image
from neurokan.cohort.layouts.listed import read_listed
from neurokan.cohort.layouts.oasis import find_oasis
from neurokan.cohort.layouts.scanner import in_tesla
from neurokan.cohort.layouts.slices import find_pictures, in_class_folders, slices_with_subjects
from neurokan.cohort.listing import PICTURE_SUFFIXES, VOLUME_SUFFIXES, File, Member, ends_with, list_files
from neurokan.cohort.names import person_key
from neurokan.errors import InputError

_ADNI_SUBJECT = re.compile(r"\d{3}_S_\d{4}")
_FEW_PICTURES = 8


@dataclass(frozen=True)
class Inputs:
    images: list[Image]
    clinical: Clinical
    unlabelled: str = ""
    """What to say if no one gets a label."""
    subjects_from: str = ""
    """Only for slices: what told whose they are."""


def read_inputs(images: Path, tables: Path | None, labels: list[str], prefer: str, to_train: bool) -> Inputs:
    files, fault = list_files(tables) if tables else ([], None)
    if fault:
        raise fault
    clinical = read_clinical(files, named=True)
    if images.is_dir() or ends_with(images.name, (*VOLUME_SUFFIXES, *PICTURE_SUFFIXES, ".zip")):
        inputs = _from_folder(images, clinical, files if tables else None, labels, prefer, to_train)
    else:
        dated = bool(clinical.tables) and not clinical.has_labels
        listed = read_listed(File(images.parent, images.name), dated)
        if len(kinds := {image.is_slice for image in listed if image.path}) > 1:
            raise InputError(f"{images} lists both slices and volumes. Give each kind a table of its own.")
        inputs = Inputs(listed, clinical, subjects_from=BY_TABLE if any(kinds) else "")
    useful = clinical.tables or inputs.subjects_from.startswith(BY_TABLE)
    only_covariates = useful and not all(is_blank(image.label) for image in inputs.images)
    if tables and not (clinical.has_diagnoses or clinical.has_labels or only_covariates):
        raise InputError(clinical.lack_of_diagnoses(tables))
    return inputs


def _from_folder(
    folder: Path, clinical: Clinical, named: list[File] | None, labels: list[str], prefer: str, to_train: bool
) -> Inputs:
    files, unreadable_zip = list_files(folder)
    oasis, others = find_oasis(files)
    bids, bids_tables, others = find_bids(others)
    if named is None and (
        oasis or any(_ADNI_SUBJECT.search(f"{folder.name}/{file.path}") for file in others)
    ):
        clinical = read_clinical(others, named=False)
    adni, others = find_adni(
        others, prefer, loose=lambda subject: clinical.has_diagnoses or person_key(subject) in clinical.charts
    )
    read_bids(bids_tables, clinical.charts, with_labels=not (clinical.has_diagnoses or clinical.has_labels))
    for image in adni:
        if listed := clinical.images.get(image.covariates["image_id"]):
            image.day = image.day or listed.day
            image.session = str(image.day or "")
            image.covariates |= listed.covariates
            image.covariates["field_strength"] = in_tesla(listed.covariates["field_strength"])

    images = [*adni, *oasis, *bids]
    above = [image.path.partition(image.subject)[0] + image.subject for image in images]
    label_folders = LabelFolders(set(above), labels)
    for image, path in zip(images, above, strict=True):
        names = path.split("/")
        image.label = names[at] if (at := label_folders.depth(names)) >= 0 else ""
    in_layout = {person_key(image.subject) for image in images}
    for image in find_loose(others, labels, clinical.charts.keys() | in_layout):
        if person_key(image.subject) in in_layout:
            image.rank, image.label, image.unusable = (), "", "outside the data set's layout"
        images.append(image)
    # Beside loose scans, zips are not used anyway.
    if unreadable_zip and (in_layout or all(isinstance(image.files[0], Member) for image in images)):
        raise unreadable_zip
    # A few pictures are a logo or a figure; a stray volume does not outweigh class folders of slices.
    pictures, unlabelled = find_pictures(files), not (clinical.charts or any(image.label for image in images))
    enough = len(pictures) >= (_FEW_PICTURES if to_train else 1)
    if enough and (not images or (unlabelled and not in_layout and in_class_folders(pictures, labels))):
        told_by = slices_with_subjects(folder, pictures, [*(named or []), *files], labels, clinical, to_train)
        return Inputs(pictures, clinical, subjects_from=told_by)
    if not images:
        raise InputError(
            f"{folder} holds no NIfTI file, no DICOM series and too few JPEG or PNG slices. "
            "Unpack any archives in it other than zips."
        )
    if clinical.has_diagnoses:  # a folder's name holds at best the group at entry
        for image in images:
            image.label = ""
    return Inputs(images, clinical, clinical.lack_of_diagnoses(folder) if adni or oasis else "")
