# Check the settings, and move into the output folder.
from neurokan.config.bundle import with_bundles_settings
from neurokan.config.folders import with_absolute_paths
from neurokan.config.resolve import resolve
from neurokan.errors import InputError
from planning.digests import listing_digest
from planning.history import current_run

if workflow.overwrite_workdir:  # --directory
    config["out"] = str(Path.cwd())
try:
    settings = with_bundles_settings(with_absolute_paths(resolve(config))) if PLANNING else current_run()["settings"]
except InputError as error:
    sys.exit(str(error))


# Snakemake's own records live here too, with relative paths, so the folder can be moved.
workdir: settings["out"]


BUNDLE = settings["predict"]["model"]
ATLAS = settings["explain"]
ATLAS_DIGESTS = [path and listing_digest(Path(path)) for path in ATLAS.values()]
