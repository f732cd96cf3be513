"""Run one job. Standard input has two lines of JSON: the script to call, and the files for its `main`."""

import faulthandler
import gc
import json
import logging
import os
import runpy
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from planning.lock import exit_with_run
from planning.package import EXPLAINED, SCRIPTS, import_neurokan

if __name__ == "__main__":
    exit_with_run()
    faulthandler.enable()  # so that a log without a traceback means a kill
    gc.disable()  # imports make no garbage, and collecting through them slows a short job
    import_neurokan()
    from pydantic import validate_call

    from neurokan.errors import InputError

    # Snakemake sets the first of these to the job's threads; ITK reads only its own.
    os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"] = os.environ.get("OMP_NUM_THREADS", "1")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("neurokan").setLevel(logging.INFO)
    call, files = map(json.loads, sys.stdin)
    main = runpy.run_path(str(SCRIPTS / f"{call['script']}.py"))["main"]
    gc.freeze()
    gc.enable()
    try:
        validate_call(main)(**call["arguments"], **files)
    except InputError as error:
        sys.exit(f"{EXPLAINED}{error}")
