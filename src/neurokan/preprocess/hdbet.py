"""Brain extraction with HD-BET 2, in this process and from a given folder of weights."""

import os
import tempfile
from pathlib import Path

import nibabel as nib
import numpy as np
import torch

from neurokan.space.volume import Array, Volume, load_volume, save_volume


def hd_bet_mask(head: Volume, weights: Path) -> Array:
    """For a head with RAS axes. As `hd-bet --disable_tta`, without its twelve worker processes."""
    threads = torch.get_num_threads()
    os.environ["nnUNet_def_n_proc"] = str(threads)  # noqa: SIM112  (nnU-Net reads it when imported)
    from HD_BET import hd_bet_prediction

    hd_bet_prediction.folder_with_parameter_files = str(weights)  # it has no option for this
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    predictor = hd_bet_prediction.get_hdbet_predictor(use_tta=False, device=device)
    torch.set_num_threads(threads)  # it took every core of the machine
    # The weights name their reader, which decides the order of axes. ITK refuses a sheared header.
    reader = predictor.plans_manager.image_reader_writer_class()
    upright = nib.affines.from_matvec(np.diag(head.grid.voxel_mm))
    with tempfile.TemporaryDirectory() as folder:
        image, mask = Path(folder, "head.nii"), Path(folder, "mask.nii")
        save_volume(image, Volume(head.data, upright))
        data, properties = reader.read_images([str(image)])
        reader.write_seg(predictor.predict_single_npy_array(data, properties), str(mask), properties)
        return np.array(load_volume(mask).data > 0)
