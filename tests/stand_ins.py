"""Stand-ins for what cannot be installed everywhere: FSL's programs, and trained weights."""

import json
import os
import sys
from itertools import pairwise
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest

from neurokan.space.volume import Grid, load_volume, save_volume

NEEDS_FSL = pytest.mark.skipif(not os.environ.get("FSLDIR"), reason="needs FSL, with FSLDIR set")
FSL_GRID = Grid((182, 218, 182), nib.affines.from_matvec(np.diag([-1, 1, 1]), [90, -126, -72]))


def with_dropout(classes):
    """A user's network that draws random numbers, and whose batch statistics nothing measures anew."""
    from torch import nn

    return nn.Sequential(
        nn.AvgPool3d(4), nn.Flatten(), nn.BatchNorm1d(512), nn.Dropout(), nn.Linear(512, classes)
    )


def write_fsl(folder):
    """Programs that take FSL's arguments. STAND_IN_FAULT in the environment makes one misbehave."""
    from neurokan.space.template import template

    save_volume(folder / "data/standard/MNI152_T1_1mm_brain.nii.gz", template().resampled(FSL_GRID, order=0))
    (folder / "bin").mkdir()
    for name in ("robustfov", "fslreorient2std", "flirt", "fast", "bc"):
        (folder / "bin" / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" "{__file__}" {name} "$@"\n')
        (folder / "bin" / name).chmod(0o755)
    return folder


def _fsl_coordinates(grid):
    """From world to FLIRT's millimetres: voxels scaled, with the first axis reversed in RAS-like images."""
    scale = np.diag([*grid.voxel_mm, 1])
    if np.linalg.det(grid.affine) > 0:
        scale = scale @ nib.affines.from_matvec(np.diag([-1, 1, 1]), [grid.shape[0] - 1, 0, 0])
    return scale @ np.linalg.inv(grid.affine)


def _run_as(program, *arguments):
    from neurokan.preprocess.neck import without_neck
    from neurokan.preprocess.register import register

    fault, options = os.environ.get("STAND_IN_FAULT"), dict(pairwise(arguments))
    if program == "robustfov":
        scan = load_volume(Path(options["-i"]))
        save_volume(
            Path(options["-r"]), scan.cropped(np.s_[:, :, -70:]) if fault == "top" else without_neck(scan)
        )
        np.savetxt(options["-m"], np.eye(4))
    elif program == "fslreorient2std":
        head = load_volume(Path(arguments[0])).reoriented()
        save_volume(Path(arguments[1]), head.with_data(head.data[::-1]) if fault == "mirror" else head)
    elif program == "flirt" and fault != "silent":
        brain = load_volume(Path(options["-in"]))
        matrix = register(brain)
        if fault == "turn":
            matrix = (
                nib.affines.from_matvec(np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]), [0, -10, 25]) @ matrix
            )
        save_volume(Path(options["-out"]), brain.resampled(FSL_GRID, to_grid_world=matrix))
        np.savetxt(
            options["-omat"],
            _fsl_coordinates(FSL_GRID) @ matrix @ np.linalg.inv(_fsl_coordinates(brain.grid)),
        )
    elif program == "fast":
        for ending in ("restore", "seg"):
            save_volume(Path(f"{options['-o']}_{ending}.nii"), load_volume(Path(arguments[-1])))


def write_random_weights(folder):
    """A tiny nnU-Net, laid out as HD-BET's download. Its masks mean nothing."""
    import torch
    from nnunetv2.utilities.get_network_from_plans import get_network_from_plans

    layers = {
        "conv_op": "torch.nn.Conv3d",
        "norm_op": "torch.nn.InstanceNorm3d",
        "nonlin": "torch.nn.LeakyReLU",
    }
    sizes = {"n_stages": 2, "features_per_stage": [4, 8], "kernel_sizes": [[3] * 3] * 2, "norm_op_kwargs": {}}
    sizes |= {"strides": [[1] * 3, [2] * 3], "n_conv_per_stage": [1, 1], "n_conv_per_stage_decoder": [1]}
    network = {
        "network_class_name": "dynamic_network_architectures.architectures.unet.PlainConvUNet",
        "arch_kwargs": sizes | layers | {"nonlin_kwargs": {}},
        "_kw_requires_import": list(layers),
    }
    # Unequal sides, so that a wrong order of axes changes the mask.
    setup = {"spacing": [4.0, 5.0, 6.0], "patch_size": [48, 40, 32], "architecture": network}
    setup |= {"preprocessor_name": "DefaultPreprocessor", "use_mask_for_norm": [False]}
    setup |= {"normalization_schemes": ["ZScoreNormalization"]}
    for name in ("data", "seg", "probabilities"):
        setup[f"resampling_fn_{name}"] = "resample_data_or_seg_to_shape"
        setup[f"resampling_fn_{name}_kwargs"] = {"is_seg": name == "seg", "order": 1}
    plans = {"dataset_name": "Random", "plans_name": "nnUNetPlans", "image_reader_writer": "SimpleITKIO"}
    plans |= {"transpose_forward": [0, 1, 2], "transpose_backward": [0, 1, 2]}
    plans |= {
        "foreground_intensity_properties_per_channel": {"0": {}},
        "configurations": {"3d_fullres": setup},
    }
    dataset = {
        "channel_names": {"0": "MRI"},
        "labels": {"background": 0, "brain": 1},
        "file_ending": ".nii.gz",
    }
    torch.manual_seed(0)
    weights = get_network_from_plans(*network.values(), 1, 2, deep_supervision=False).state_dict()
    weights["decoder.seg_layers.0.bias"].zero_()
    last = weights["decoder.seg_layers.0.weight"]
    last -= last.mean(1, keepdim=True)  # or one class would win everywhere
    (folder / "fold_all").mkdir(parents=True)
    (folder / "plans.json").write_text(json.dumps(plans))
    (folder / "dataset.json").write_text(json.dumps(dataset))
    about = {"trainer_name": "nnUNetTrainer", "init_args": {"configuration": "3d_fullres"}}
    torch.save(about | {"network_weights": weights}, folder / "fold_all/checkpoint_final.pth")
    return folder


if __name__ == "__main__":
    _run_as(*sys.argv[1:])


def write_random_backbone(folder, name="resnet18.tv_in1k"):
    """Laid out as the model hub's download is."""
    import timm
    import torch
    from safetensors.torch import save_file

    (folder / name).mkdir(parents=True)
    torch.manual_seed(0)
    save_file(timm.create_model(name, zero_init_last=False).state_dict(), folder / name / "model.safetensors")
    return folder
