"""The user's own atlas: an image of region numbers in MNI space, and a table of their names."""

from pathlib import Path

import numpy as np

from neurokan.cohort.cells import whole_number
from neurokan.cohort.listing import File
from neurokan.cohort.table import Kind, require_tables
from neurokan.errors import InputError, ScanError
from neurokan.limits import MAX_REGIONS
from neurokan.preprocess.read import read_scan
from neurokan.space.atlas import Atlas, aal3
from neurokan.space.template import CROP

_NUMBERS, _NAMES = ("index", "id", "regionid", "number"), ("name", "label", "region")
_REGIONS = Kind("regions", [_NUMBERS, _NAMES], {*_NUMBERS, *_NAMES})


def chosen_atlas(image: Path | None, table: Path | None) -> Atlas:
    if not image:
        return aal3()
    try:
        labels = read_scan(image)
    except ScanError as error:
        raise InputError(f"The atlas {image} cannot be used: {error}.") from error
    numbers = np.unique(labels.data)
    if (numbers % 1).any() or numbers[0] < 0 or len(numbers) > MAX_REGIONS:
        raise InputError(f"{image} must hold region numbers, whole and at most {MAX_REGIONS} of them.")
    if CROP.contains(labels.world_points()).mean() < 0.9:
        raise InputError(f"{image} does not lie on the template's brain. Give an atlas in MNI space.")
    given = _names(table) if table else {}
    names = {int(number): given.get(int(number)) or f"region {number:.0f}" for number in numbers if number}
    twice = {name for name in names.values() if [*names.values()].count(name) > 1}
    names = {number: f"{name} ({number})" if name in twice else name for number, name in names.items()}
    return Atlas(labels.with_data(labels.data.astype(np.int32)), names)


def _names(path: Path) -> dict[int | None, str]:
    table = require_tables(File(path.parent, path.name), _REGIONS, "the columns index and name")[0]
    number, name = table.first_of(*_NUMBERS), table.first_of(*_NAMES)
    return {whole_number(row[number]): row[name] for row in table.rows.values()}
