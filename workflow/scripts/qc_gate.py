from pathlib import Path

from neurokan.cohort.index import read_index
from neurokan.errors import InputError
from neurokan.files import write_text
from neurokan.preprocess.gate import objections
from neurokan.tables import read_tsv


def main(index_file: Path, qc: Path, max_failed_share: float, bias_p: float, passed: Path) -> None:
    if found := list(objections(read_tsv(qc), read_index(index_file), max_failed_share, bias_p)):
        advice = (
            f"Look at {qc.absolute()} and its pictures. Then mend the scans, overrule QC in a table "
            "(qc.overrules), or change that setting. No scan is preprocessed again."
        )
        raise InputError("\n".join([*found, advice]))
    write_text(passed, "passed\n")
