"""The names and tables of an ADNI download, for invented people."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from neurokan.files import write_text

# One letter for each yearly visit: normal, MCI or dementia.
HISTORIES = {"CN": "nnnn", "AD": "ddd", "sMCI": "mmmmm", "pMCI": "mmdd"}
_MMSE = {"n": 29, "m": 27, "d": 22}
_PHASES = {"ADNI1": 2006, "ADNI2": 2011, "ADNI3": 2017, "ADNI4": 2022}


@dataclass(frozen=True)
class Participant:
    subject: str
    phase: str
    history: str
    scanned: date

    @property
    def tesla(self) -> float:
        return 1.5 if self.phase == "ADNI1" else 3

    def file(self, description: str, image_id: int, ending: str, year: int = 0) -> str:
        """A file's path in the download. `ending` is `.nii`, or a slice's number and `.dcm`."""
        day = self.scanned + timedelta(365 * year)
        number, _, extension = ending.partition(".")
        stem = (
            f"ADNI_{self.subject}_MR_{description}_{f'br_raw_{day:%Y%m%d}_{number}' if number else 'Br_2020'}"
        )
        last = f"S{image_id + 7}" if self.phase == "ADNI1" else f"I{image_id}"  # older downloads use S
        ids = "" if self.phase == "ADNI4" else f"_S{image_id + 7}_I{image_id}"
        return f"ADNI/{self.subject}/{description}/{day}_09_30_00.0/{last}/{stem}{ids}.{extension}"


def participant(number: int, history: str, turn: int) -> Participant:
    """`turn` picks the site and the phase. No real site has a number as high as these."""
    phase = list(_PHASES)[turn % len(_PHASES)]
    rid = number + (19_001 if phase == "ADNI4" else 5_001)
    scanned = date(_PHASES[phase], 1, 15) + timedelta(number * 11 % 300)
    return Participant(f"{997 + turn % 3}_S_{rid}", phase, history, scanned)


def write_tables(folder: Path, participants: Sequence[Participant], seed: int) -> None:
    rng, visits, people = np.random.default_rng(seed), [], []
    for person in filter(lambda person: person.history, participants):
        ids = {"PHASE": person.phase, "PTID": person.subject, "RID": person.subject.rpartition("_")[2]}
        born = f"{rng.integers(1, 13):02d}/{person.scanned.year - rng.integers(62, 86)}"
        people.append(ids | {"PTGENDER": rng.integers(1, 3), "PTDOB": born, "PTEDUCAT": rng.integers(10, 21)})
        for year, state in enumerate(person.history):
            visit = {
                "VISCODE2": f"m{12 * year}" if year else "bl",
                "EXAMDATE": person.scanned + timedelta(365 * year + int(rng.integers(5, 40))),
                "DIAGNOSIS": "nmd".index(state) + 1,
                "MMSCORE": _MMSE[state] + rng.integers(-1, 2),
            }
            visits.append(ids | visit)
    tables = {
        "DXSUM": pd.DataFrame(visits).drop(columns="MMSCORE"),
        "MMSE": pd.DataFrame(visits).drop(columns="DIAGNOSIS").rename(columns={"EXAMDATE": "VISDATE"}),
        "PTDEMOG": pd.DataFrame(people),
    }
    for name, table in tables.items():
        write_text(folder / f"Synthetic_{name}.csv", table.to_csv(index=False))
