"""How large an input may be. The table in docs/data.md states these."""

MAX_VOXELS = 1_000_000_000  # a cube of 30 cm at 0.3 mm
MAX_SCAN_GB = 4
MAX_SERIES_FILES = 5_000

MAX_MEGAPIXELS = 25
MAX_PICTURE_MB = 50

MAX_ZIP_MEMBERS = 5_000_000  # 14,000 DICOM series are half of that
MAX_ZIP_LIST_GB = 1.5

MAX_TABLE_MB = 100
MAX_ROWS = 2_000_000  # a spreadsheet may save all of its 1,048,576, though they are empty
MAX_CELLS = 25_000_000
MAX_WORKBOOK_GB = 2

MAX_REGIONS = 2_000
