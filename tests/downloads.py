"""Tiny invented downloads. Indexing opens no image, so the files can be empty."""

from datetime import date

from dateutil.relativedelta import relativedelta

from neurokan.cohort.build import build_cohort
from neurokan.config.settings import Cohort, Settings

SCAN = date(2010, 3, 20)


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(bytes(128) + (b"" if "." in name.rpartition("/")[2] else b"DICM"))


def series(subject, description="MPRAGE", last="I1", name="1.dcm", day=SCAN, time="09_00_00.0"):
    return f"ADNI/{subject}/{description}/{day}_{time}/{last}/{name}"


def visits(history):
    """`2@0 3@24` is MCI at the scan and dementia 24 months later."""
    for visit in history.split():
        code, months = map(int, visit.split("@"))
        yield code, months, SCAN + relativedelta(months=months)


def dxsum(histories):
    rows = [
        f"ADNI2,{subject},{int(subject[6:])},{f'm{months:02d}' if months else 'bl'},{day},{code}\n"
        for subject, history in histories.items()
        for code, months, day in visits(history)
    ]
    return "PHASE,PTID,RID,VISCODE2,EXAMDATE,DIAGNOSIS\n" + "".join(rows)


def write_tables(folder, **tables):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in tables.items():
        (folder / f"{name}.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def cohort_of(images, clinical=None, tasks=None, **rules):
    cohort = build_cohort(images, clinical, tasks or Settings().tasks, Cohort(**rules))
    everyone = [*cohort.scans["subject"].unique(), *cohort.excluded["subject"]]
    assert len(everyone) == len(set(everyone))
    assert set(cohort.images["subject"]) <= set(everyone)
    return cohort


def fates(cohort):
    """Each person's label, or why they are left out."""
    kept, left_out = cohort.scans.set_index("subject"), cohort.excluded.set_index("subject")
    return kept["label"].to_dict() | left_out["reason"].to_dict()


def candidates(cohort):
    (scan,) = cohort.index.scans.values()
    return scan.candidates
