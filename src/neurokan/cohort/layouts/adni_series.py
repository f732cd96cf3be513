"""Which of ADNI's series are T1 scans, and which is best, from the descriptions that sites typed."""

import re
from functools import cache

_OTHER = re.compile(
    r"LOCALI[SZ]ER|SCOUT|SURVEY|CALIB|FIELD ?MAP|FLAIR|HIPPO|MASK|NORMALI[SZ]ED|PHANTOM|MOCO|CBF|PERFUSION"
    r"|\bT2|\b(CAL|LOC|TSE|FSE|PD|SWI|DTI|DWI|PET|FDG|AV45|HARP|P?C?ASL|(D|F|FC|RSF)MRI)\b"
    r"| MPR (SAG|COR|TRA)\b"  # the scanner's reformats
)
_T1 = re.compile(r"MP ?RAGE|SPGR|^(MPR|MT1)\b")
_MAYBE_T1 = re.compile(r"\b(3D)?T1W?\b")
_PROCESSED = re.compile(r"^(MPR|MT1)\b|GRADWARP|\bN3M?\b")
_WORSE = [
    re.compile(pattern)
    for pattern in (
        r"\b(ND|ORIG)\b",  # without the scanner's distortion correction
        r"\b(CS|HS)\b",  # ADNI4's very fast variants
        r"ACCEL|GRAPPA|SENSE|ASSET|\bP2\b",
        r"REPEAT|\b(RPT|REPE?)\b|^MPR R\b",
    )
]


def _words(description: str) -> str:
    return " ".join(re.findall("[A-Z0-9]+", description.upper()))


@cache
def why_unusable(description: str) -> str:
    words = _words(description)
    if _OTHER.search(words):
        return "not a T1 scan"
    return "" if _T1.search(words) or _MAYBE_T1.search(words) else "unknown series description"


@cache
def series_rank(description: str, prefer: str) -> tuple[int, ...]:
    """Lowest first. docs/adni.md states this order."""
    words = _words(description)
    corrections = sum(step in words for step in ("GRADWARP", "B1", "N3"))
    return (
        bool(_PROCESSED.search(words)) != (prefer == "processed"),
        not _T1.search(words),
        *(bool(pattern.search(words)) for pattern in _WORSE),
        -corrections,
        words.count("SCALED") + words.count("SCALED 2"),
    )
