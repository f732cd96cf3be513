"""A synthetic volume as a sagittal DICOM series."""

import io
from collections.abc import Iterator

import numpy as np
import pydicom
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, generate_uid

from neurokan.space.volume import SYNTHETIC_MARK, Volume

_TO_LPS = np.diag([-1, -1, 1, 1])


def dicom_slices(volume: Volume, name: str, tesla: float = 3) -> Iterator[bytes]:
    """One file's content for each index on the first axis. `name` fixes the series' identifiers."""
    across, columns, rows, corner = (_TO_LPS @ volume.affine)[:3].T
    thickness, column_mm, row_mm = volume.grid.voxel_mm
    image = pydicom.Dataset()
    image.file_meta = pydicom.dataset.FileMetaDataset()
    image.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    image.SOPClassUID, image.Modality, image.MRAcquisitionType = MRImageStorage, "MR", "3D"
    image.ImageType, image.ImageComments = ["ORIGINAL", "PRIMARY", "M"], SYNTHETIC_MARK
    image.StudyInstanceUID = generate_uid(entropy_srcs=[name, "study"])
    image.SeriesInstanceUID = generate_uid(entropy_srcs=[name])
    image.SeriesNumber, image.ImagesInAcquisition, image.MagneticFieldStrength = 1, len(volume.data), tesla
    image.ImageOrientationPatient = np.round([*columns / column_mm, *rows / row_mm], 6).tolist()
    image.PixelSpacing, image.SliceThickness = [round(row_mm, 6), round(column_mm, 6)], round(thickness, 6)
    for index, pixels in enumerate(volume.data):
        image.SOPInstanceUID = generate_uid(entropy_srcs=[name, str(index)])
        image.InstanceNumber, image.ImagePositionPatient = (
            index + 1,
            np.round(corner + index * across, 4).tolist(),
        )
        image.set_pixel_data(np.ascontiguousarray(pixels.T), "MONOCHROME2", 16, generate_instance_uid=False)
        content = io.BytesIO()
        image.save_as(content, enforce_file_format=True)
        yield content.getvalue()
