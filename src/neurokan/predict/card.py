"""What a bundle says of its model. Users keep these, so a field may be added but never changed."""

from typing import Literal

from pydantic import BaseModel, Field

from neurokan.config.folders import FORMAT_VERSION


class Preparation(BaseModel):
    engine: str
    extractor: str
    correct_bias: bool
    voxel_mm: float | None = Field(gt=0)
    scaling: Literal["percentile", "maximum"]


class Preprocessing(Preparation):
    shape: list[int]
    """Of the network's input."""
    affine: list[list[float]]


class Tensors(BaseModel):
    file: str = Field(pattern=r"^(fold-\d+|controls)\.safetensors$")
    sha256: str


class Figure(BaseModel):
    value: float
    low: float
    high: float


class Usual(BaseModel):
    """What the training slices look like."""

    mean: list[list[float]]
    least_correlation: float
    least_inner_correlation: float
    detail: tuple[float, float]


class Card(BaseModel):
    format_version: int = FORMAT_VERSION
    neurokan: str
    task: str
    classes: list[str] = Field(min_length=2)
    class_of: dict[str, str]
    cohort: dict[str, int | bool | str]
    """The rules that chose and labelled the scans."""
    network: Literal["mpf-kansc", "karnet"]
    model: dict[str, object]
    """The network's arguments."""
    preprocessing: Preprocessing
    folds: list[Tensors] = Field(min_length=1)
    controls: Tensors | None
    """For volumes: the controls' mean image, which the maps start from."""
    temperature: float | None = Field(gt=0)
    """Divides each fold's logits; none if the study had no validation data."""
    subjects: dict[str, int]
    validation: dict[str, Figure]
    """The study's cross-validated figures."""
    caveat: str
    synthetic: bool
    usual_slices: Usual | None
    trained_on: list[str]
    """Digests of the images that any fold trained or validated on, or a model that it started from."""
