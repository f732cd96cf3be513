"""Every setting, declared once. `make generate` derives the schema, config.yaml and the docs from this."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

STAGES = ("NonDemented", "VeryMildDemented", "MildDemented", "ModerateDemented")
_NAMES: Any = {"propertyNames": {"pattern": "^[A-Za-z0-9][A-Za-z0-9_-]*$"}}
_TASKS = {
    "cn-ad": {"CN": "CN", "AD": "AD"},
    "smci-pmci": {"sMCI": "sMCI", "pMCI": "pMCI"},
    "stages": {stage: stage for stage in STAGES},
}


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Cohort(_Section):
    horizon_months: int = Field(default=36, ge=1, le=600)
    """MCI is progressive if dementia is seen within this time of the scan, and stable if MCI is seen then."""
    tolerance_months: int = Field(default=3, ge=0, le=600)
    """How far a visit may lie on either side of the horizon."""
    max_gap_days: int = Field(default=90, ge=0)
    """How far from a scan its diagnosis, and its MMSE, may be."""
    other_mci: Literal["exclude", "stable"] = "exclude"
    """For MCI that was seen neither to progress nor to stay. `stable` is the paper's looser rule."""
    keep_reverters: bool = False
    """Label people whose diagnosis ever improved, too."""
    keep_withdrawn: bool = False
    """Use the subjects 381_S_10###, whose data ADNI has withdrawn."""
    prefer: Literal["original", "processed"] = "original"
    """Which comes first where an ADNI visit has both: the scan as acquired, or ADNI's corrected copy."""
    min_control_age: int = Field(default=60, ge=0)
    """OASIS controls below this age are left out, or the network would learn age."""


class Preprocess(_Section):
    engine: Literal["builtin", "fsl", "none"] = "builtin"
    """`builtin` and `fsl`, the paper's chain, take raw T1 scans. `none` takes volumes in MNI space."""
    extractor: Literal["deepbet", "hd-bet"] = "deepbet"
    """What extracts the brain, in either engine. `hd-bet` is the paper's, and takes minutes without a GPU."""
    correct_bias: bool = True
    """Even out the brightness across the brain, with N4 or FAST. Scans already corrected need none."""
    hd_bet_weights: str | None = None
    """A folder with HD-BET's unpacked weights. Without one, they are downloaded once."""


class QC(_Section):
    overrules: str | None = None
    """A table with the columns subject and status (`ok` or `failed`), which beats QC's own verdict."""
    max_failed_share: float = Field(default=0.2, ge=0, le=1)
    """The run stops before training if more than this share of the scans fails."""
    bias_p: float = Field(default=0.05, ge=0, le=1)
    """It also stops if failures differ between a task's classes with a p-value below this; 0 never stops."""


class Model(_Section):
    planes: list[Literal["axial", "coronal", "sagittal"]] = Field(
        default=["axial", "coronal", "sagittal"], min_length=1, max_length=9
    )
    """One branch for each; a plane may repeat."""
    attention: Literal["kan", "mlp", "none"] = "kan"
    """What computes the channel attention. `none` leaves out the spatial attention too."""
    pooling: Literal["mean", "max+mean"] = "mean"
    """What the channel attention sees of each channel."""


class Karnet(_Section):
    backbone: str = Field(default="resnet18.tv_in1k", pattern=r"^\w+\.\w+(\+vit_\w+\.\w+)?$")
    """A timm model, with the tag of its weights. `CNN+ViT` feeds the first's features to the second."""
    weights: str | None = None
    """A folder with `NAME/model.safetensors` for each backbone. Without one, they come from the model hub."""
    components: int = Field(default=256, ge=0, le=4096)
    """The principal components that are kept; 0 is no PCA."""
    head: Literal["kan", "linear"] = "kan"
    """What classifies them."""
    grid_size: int = Field(default=1, ge=1, le=100)
    """The intervals of the KAN's splines."""
    dropout: float = Field(default=0.1, ge=0, lt=1)
    """Before the head."""


class Slices(_Section):
    size: int = Field(default=224, ge=32, le=1024, multiple_of=16)
    """Each slice is stretched to a square of this many pixels."""
    split: Literal["subject", "image"] = "subject"
    """`image` is KARNet's paper's 80/10/10 split of slice images, which trains on the people it tests."""
    count: int = Field(default=32, ge=1, le=256)
    """For KARNet on volumes: the axial slices cut from each."""
    from_mm: float = -32
    """The MNI height of the lowest."""
    to_mm: float = 30
    """That of the highest."""


class Training(_Section):
    folds: int = Field(default=5, ge=2, le=100)
    """Cross-validation folds, by subject and stratified."""
    epochs: int = Field(default=40, ge=1)
    """Passes over the training subjects in each fold."""
    voxel_mm: float | None = Field(default=None, gt=0, le=8)
    """Train on a coarser grid than the volumes' own; 2 is about five times as fast as 1."""
    batch_size: int = Field(default=4, ge=2)
    """Scans in each step."""
    optimiser: Literal["adamw", "sgd"] = "adamw"
    """SGD, that of both papers, has momentum 0.9."""
    schedule: Literal["auto", "one-cycle", "halving", "step"] = "auto"
    """The rate rises and falls once (`auto` with AdamW), halves each fifth (with SGD), or ends at a tenth."""
    learning_rate: float = Field(default=0.001, gt=0)
    """The highest rate."""
    transfer_learning_rate: float | None = Field(default=None, gt=0)
    """The same, for a task that starts from another's model; by default no different."""
    weight_decay: float = Field(default=0.01, ge=0)
    """The optimiser's weight decay."""
    constraint_weight: float = Field(default=0.2, ge=0)
    """The final weight of the logits constraint in the hybrid loss."""
    constraint_ramp: float = Field(default=0.2, ge=0, le=0.8)
    """The share of the epochs over which that weight rises, after the first fifth."""
    flip: bool = False
    """Mirror half of the training images. The model then cannot tell left from right."""
    scaling: Literal["percentile", "maximum"] = "percentile"
    """Divide each scan by its 99.5th percentile or, as the paper does, by its maximum."""
    validation_share: float = Field(default=0.15, ge=0, le=0.5)
    """The share of the training subjects held back to choose the epoch. With 0, the last counts."""
    splits: str | None = None
    """Your own folds: a table of subject and fold, or of subject, fold and role."""
    leave_out: str | None = None
    """A covariate, such as `site`, each of whose values is one fold's test subjects."""
    repeats: int = Field(default=1, ge=1, le=100)
    """Repeat the cross-validation with this many seeds."""
    shuffle_labels: bool = False
    """A control: deal the classes out at random, after which every experiment should fall to chance."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Fixes the splits, the initial weights and the augmentation."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` takes an NVIDIA GPU where there is one."""


_FOR_SLICES = {
    "epochs": 10,
    "batch_size": 64,
    "optimiser": "sgd",
    "schedule": "step",
    "learning_rate": 0.01,
    "weight_decay": 0.0,
    "flip": True,
}
_RECIPES = {"volumes": Training().model_dump(include=set(_FOR_SLICES)), "slices": _FOR_SLICES}


class Explain(_Section):
    atlas: str | None = None
    """Your own atlas instead of AAL3: a NIfTI image of region numbers, in MNI space."""
    atlas_names: str | None = None
    """A table with the columns index and name, for that atlas."""


class Predict(_Section):
    model: str | None = None
    """A bundle, `models/TASK` of a study. With one, the images are predicted and nothing is trained."""


class Slurm(_Section):
    account: str | None = None
    """The account that jobs are charged to; by default your usual one."""
    partition: str | None = None
    """Where jobs run. With any of these three, `neurokan` submits them; `snakemake` needs the profile."""
    gpu_partition: str | None = None
    """Where networks and HD-BET run, on one GPU each. Without one, they run on CPUs."""


class Phantom(_Section):
    subjects_per_class: int = Field(default=0, ge=0)
    """With no `images`, generate this many synthetic subjects for each label."""
    layout: Literal["table", "adni"] = "table"
    """`table` has CN and AD. `adni` is shaped like a download, with sMCI, pMCI, DICOM and a few defects."""
    regions: list[str] = Field(
        default=[
            "Hippocampus_L",
            "Hippocampus_R",
            "ParaHippocampal_L",
            "ParaHippocampal_R",
            "Amygdala_L",
            "Amygdala_R",
        ]
    )
    """The AAL3 regions in which the patients have atrophy; `Ventricle_L` and `Ventricle_R` grow instead."""
    atrophy: float = Field(default=1.0, ge=0, le=1)
    """The share of tissue that the worst patient has lost there; the mildest has lost 80% of that."""
    voxel_mm: float = Field(default=1.5, ge=0.8, le=3)
    """The voxel size of the synthetic scans."""
    seed: int = Field(default=0, ge=0)
    """Fixes every head."""


class Settings(_Section):
    images: str | None = None
    """An ADNI, OASIS or BIDS download, a folder of scans or slices, or a table of subject, image, label."""
    clinical: str | None = None
    """A table or a folder of tables: ADNI's, OASIS's, or your own with the columns subject and label."""
    out: str = "results"
    """The folder that the run writes."""
    tasks: dict[str, dict[str, str]] = Field(default=_TASKS, json_schema_extra=_NAMES)
    """Each task maps labels to classes, controls first, and runs when two of its classes are present."""
    cohort: Cohort = Cohort()
    preprocess: Preprocess = Preprocess()
    qc: QC = QC()
    model: Model = Model()
    karnet: Karnet = Karnet()
    slices: Slices = Slices()
    training: Training = Training()
    recipes: dict[str, dict[str, Any]] = Field(
        default=_RECIPES, json_schema_extra={"propertyNames": {"enum": [*_RECIPES]}}
    )
    """What stands in for each `null` under `training`, for networks on volumes and for those on slices."""
    transfer: dict[str, str | None] = {"smci-pmci": "cn-ad"}
    """A task starts from the best model of the task named for it, if that runs; `null` starts afresh."""
    experiments: dict[str, dict[str, Any] | None] = Field(
        default={name: {"network": name} for name in ("linear", "covariates", "nearest")},
        json_schema_extra=_NAMES,
    )
    """What runs beside the main model: a `network`, or overrides of its settings. `null` is off."""
    explain: Explain = Explain()
    predict: Predict = Predict()
    slurm: Slurm = Slurm()
    phantom: Phantom = Phantom()
