"""The covariates that neurokan knows, under whichever name a table has them."""

import pandas as pd

from neurokan.cohort.cells import is_missing, number
from neurokan.cohort.table import column_key
from neurokan.cohort.tasks import label_key

MEASURES = ("age", "education", "MMSE")
PREDICTORS = ("age", "sex", "site")
"""What the baseline on covariates uses."""

_SPELLINGS = {
    "sex": ("sex", "gender", "ptgender"),
    "age": ("age", "agebl"),
    "education": ("education", "educationlevel", "pteducat"),
    "MMSE": ("mmse", "mmscore"),
    "phase": ("phase", "originalstudy"),
    "field strength": ("fieldstrength",),
    "site": ("site",),
}
_SEXES = {"m": "male", "f": "female"}


def known_covariates(scans: pd.DataFrame) -> pd.DataFrame:
    """By subject, from their first scan. `MEASURES` are numbers; what is missing is NaN."""
    people = scans.drop_duplicates("subject").set_index("subject")
    columns = {column_key(name): name for name in people}
    known = pd.DataFrame(index=people.index)
    for name, keys in _SPELLINGS.items():
        if found := [columns[key] for key in keys if key in columns]:
            cells = people[found[0]]
            if name == "sex":
                cells = cells.map(label_key).replace(_SEXES)
            known[name] = (
                cells.map(number).astype(float) if name in MEASURES else cells.mask(cells.map(is_missing))
            )
    return known.dropna(axis=1, how="all")
