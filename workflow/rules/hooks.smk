# How a run takes over its folder, begins and ends.
from planning.history import broken_off_run, record_end, record_start
from planning.lock import claim_folder, release_job
from planning.slurm import cancel_jobs_of, job_name, refusal
from planning.unfinished import remove_scratch_files

if not PLANNING:
    release_job()
elif not workflow.output_settings.dryrun:
    if not claim_folder():
        sys.exit(f"Another run is using {Path.cwd()}. Wait for it, stop it, or choose another `out`.")
    if earlier := broken_off_run():
        cancel_jobs_of(earlier)
        remove_scratch_files()


onstart:
    check_tools()
    if slurm_job := job_name(workflow):
        for gpu in sorted({False, USES_GPU}):
            if message := refusal(placement(gpu) | {"_cores": ALL_CORES}):
                progress.refuse(message)
    record_start(settings, ALL_CORES, ENVIRONMENT if IN_CONDA else None, slurm_job)
    lighten_scheduler()
    progress.start()


onsuccess:
    record_end()
    progress.finish()
    progress.print_outcome()


onerror:
    progress.finish()
