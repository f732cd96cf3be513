"""Read the QC table, without importing what makes it."""

from pathlib import Path

import pandas as pd

from neurokan.errors import InputError
from neurokan.tables import read_tsv

SCORES = ("brain_ml", "cut_cm2", "dice", "correlation", "tilt_degrees", "stretch")


def usable_scans(qc: Path) -> pd.DataFrame:
    table = read_tsv(qc)
    usable = table[table["status"] == "ok"]
    if usable.empty:
        first = table.iloc[0]
        raise InputError(
            f"No scan passed QC; for {first['subject']}: {first['reason']}. The rest are in {qc.absolute()}."
        )
    return usable
