"""Find the clinical tables by their columns, whatever their names, and read them together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from neurokan.cohort.clinical import adni
from neurokan.cohort.clinical.chart import Chart, Charts
from neurokan.cohort.clinical.oasis import OASIS, read_oasis
from neurokan.cohort.clinical.own import LABEL_COLUMNS, LABELS, NAMED_LABELS, read_own
from neurokan.cohort.listing import TABLE_SUFFIXES, File, ends_with
from neurokan.cohort.table import Table, describe_unknown, read_tables
from neurokan.errors import InputError

_PUBLISHED = (adni.IMAGE_LIST, adni.DXSUM, adni.ADNIMERGE, adni.PTDEMOG, adni.MMSE, OASIS)
_DIAGNOSES = (adni.DXSUM, adni.ADNIMERGE, OASIS)
_NAMES_SHOWN = 8


@dataclass
class Clinical:
    tables: list[Table]
    unused: list[File]
    charts: Charts = field(default_factory=lambda: defaultdict(Chart))
    images: dict[str, adni.ListedImage] = field(default_factory=dict)

    @property
    def has_diagnoses(self) -> bool:
        return any(table.kind in _DIAGNOSES for table in self.tables)

    @property
    def has_labels(self) -> bool:
        return any(table.kind in (LABELS, NAMED_LABELS) for table in self.tables)

    def contents(self) -> str:
        read = [f"{table.file.name} ({table.kind.name})" for table in self.tables]
        unused = [file.name for file in self.unused]
        more = f" and {len(unused) - _NAMES_SHOWN} more" if len(unused) > _NAMES_SHOWN else ""
        parts = [
            read and f"Read {', '.join(read)}.",
            unused and f"Not recognised: {', '.join(unused[:_NAMES_SHOWN])}{more}.",
        ]
        return " ".join(part for part in parts if part)

    def lack_of_diagnoses(self, where: object) -> str:
        only = f" {describe_unknown(self.unused[0])}" if len(self.unused) == 1 else ""
        return (
            f"{where} has no table of diagnoses. {self.contents() or 'It holds no table at all.'}{only}\n"
            "Looked for the columns of: DXSUM (RID or PTID, EXAMDATE, and DIAGNOSIS, DXCURREN or DXCHANGE); "
            "ADNIMERGE (RID or PTID, EXAMDATE, DX); OASIS (ID, M/F, CDR); your own table (subject, label).\n"
            "For ADNI, download Diagnostic Summary (DXSUM) from Study Files, and name it as `clinical`."
        )


def read_clinical(files: Sequence[File], named: bool) -> Clinical:
    """Unless the user `named` these files, they only lay among the images, and no own table is taken."""
    alone = named and len(files) == 1
    kinds = [*[LABELS] * named, *_PUBLISHED, *[NAMED_LABELS] * alone]
    by_file = {
        file: read_tables(file, kinds) for file in files if alone or ends_with(file.name, TABLE_SUFFIXES)
    }
    tables = [table for found in by_file.values() for table in found]
    clinical = Clinical(tables, [file for file, found in by_file.items() if not found])
    if clinical.has_diagnoses and clinical.has_labels:
        raise InputError(
            f"The clinical tables give labels in two ways. {clinical.contents()} "
            "Keep either your own labels or the diagnoses there."
        )
    adni.read_adni([table for table in tables if table.kind in adni.PEOPLE_KINDS], clinical.charts)
    for table in tables:
        if table.kind is adni.IMAGE_LIST:
            for image_id, image in adni.read_image_list(table).items():
                known = clinical.images.setdefault(image_id, image).covariates
                known |= {name: value for name, value in image.covariates.items() if value}
        elif table.kind is OASIS:
            read_oasis(table, clinical.charts)
        elif table.kind in (LABELS, NAMED_LABELS):
            read_own(table, clinical.charts, table.first_of(*LABEL_COLUMNS))
    return clinical
