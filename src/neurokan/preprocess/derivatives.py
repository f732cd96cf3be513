"""The names of a scan's files under `preprocessed/`."""

from dataclasses import dataclass
from pathlib import Path

_SPACE = "MNI152NLin6Asym"


@dataclass(frozen=True)
class Derivatives:
    root: Path
    name: str
    """Such as `sub-01_ses-2`."""

    def _file(self, suffix: str) -> Path:
        return self.root.joinpath(*self.name.split("_"), "anat", f"{self.name}_{suffix}")

    @property
    def mask(self) -> Path:
        return self._file("desc-brain_mask.nii.gz")

    @property
    def matrix(self) -> Path:
        return self._file(f"from-T1w_to-{_SPACE}_mode-image_xfm.txt")

    @property
    def volume(self) -> Path:
        return self._file(f"space-{_SPACE}_desc-crop_T1w.nii.gz")

    @property
    def rejected_volume(self) -> Path:
        """Named apart, so that a search for cached volumes does not find it."""
        return self._file(f"space-{_SPACE}_desc-rejected_T1w.nii.gz")

    @property
    def picture(self) -> Path:
        return self._file("desc-qc_T1w.jpg")

    @property
    def raw_picture(self) -> Path:
        return self._file("desc-raw_T1w.jpg")

    def in_template_space(self) -> list[Path]:
        """What an engine's last job writes, and anything of that kind that is there under another name."""
        found = [
            path for kind in ("space", "from") for path in self.mask.parent.glob(f"{self.name}_{kind}-*")
        ]
        return [self.picture, self.volume, self.rejected_volume, self.matrix, *found]
