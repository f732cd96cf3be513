"""One key for every spelling of a person's id, and of a visit."""

import re
import unicodedata

_ADNI = re.compile(r"(?:sub-)?(?:adni_?)?(\d{3})_?s_?(\d{4,5})")
_OASIS = re.compile(r"(?:sub-)?oas(?:is)?([12])_?(\d{4})(?:_?(mr\d)(?:_mpr.*)?)?")
# A BIDS label without a digit may be a group's, as in `sub-CN_01`.
_INSIDE = (
    r"(?<!\d)\d{3}_s_\d{4,5}(?!\d)|adni\d{3}s\d{4,5}|oas(?:is)?\d_?\d{4,5}",
    r"(?<![a-z])sub-[a-z]*\d[a-z0-9]*",
)
_BASELINE = ("bl", "sc", "scmri", "baseline", "screening", "4_bl", "4_sc")


def name_key(name: str) -> str:
    """The same for every letter case and Unicode form; macOS stores accents in file names apart."""
    return unicodedata.normalize("NFKC", name).casefold()


def adni_id(subject: str) -> tuple[str, int] | None:
    """The site and the RID in `002_S_0295`, or in Clinica's `sub-ADNI002S0295`."""
    match = _ADNI.fullmatch(name_key(subject))
    return (match[1], int(match[2])) if match else None


def rid_key(rid: int) -> str:
    return f"RID {rid}"


def person_key(subject: str) -> str:
    """What joins a scan to the clinical tables. Other ids stay text, so `007` is not `7`."""
    if adni := adni_id(subject):
        return rid_key(adni[1])
    if oasis := _OASIS.fullmatch(name_key(subject)):
        return f"OAS{oasis[1]}_{oasis[2]}"
    return name_key(subject).removeprefix("sub-")


def subject_in_path(path: str) -> str:
    """The ADNI or OASIS id in it, or else the BIDS id, if any."""
    return next((match[0] for ids in _INSIDE if (match := re.search(ids, path, re.IGNORECASE))), "")


def visit_key(session: str, subject: str = "") -> str:
    """`m48` for `ses-M048`, `m0` for a baseline, and `mr2` for the subject `OAS2_0001_MR2`."""
    if (oasis := _OASIS.fullmatch(name_key(subject))) and oasis[3]:
        return oasis[3]
    key = name_key(session).removeprefix("ses-")
    return "m0" if key in _BASELINE else re.sub(r"^m0+(?=\d)", "m", key)


def months_in(visit: str) -> int | None:
    """The months from baseline that a visit's key stands for, if it does."""
    return int(visit[1:]) if re.fullmatch(r"m\d{1,3}", visit) else None


def natural_order(text: str) -> list[tuple[str, int]]:
    """Puts `run-2` before `run-10`."""
    return [(word, int(digits or -1)) for word, digits in re.findall(r"(\D*)(\d*)", text.lower())]
