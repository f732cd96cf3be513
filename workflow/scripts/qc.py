from pathlib import Path

from neurokan.cohort.index import read_index
from neurokan.preprocess.records import read_record
from neurokan.preprocess.slice_images import check_slice
from neurokan.preprocess.summary import describe_derivatives, qc_table
from neurokan.tables import write_tsv


def main(
    index_file: Path,
    record_pattern: str,
    to_train: bool,
    root: Path,
    overrules: Path | None,
    table: Path,
    description: Path,
) -> None:
    index = read_index(index_file)
    records = {
        name: check_slice(scan, root) if index.slices else read_record(Path(record_pattern.format(scan=name)))
        for name, scan in index.scans.items()
    }
    write_tsv(table, qc_table(index, records, table.parent, overrules, to_train))
    describe_derivatives(description, any("brain_ml" in record.scores for record in records.values()))
