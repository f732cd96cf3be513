# The time and memory that a network's jobs are expected to take.
from planning.estimates import slice_cost, volume_cost, volume_share


def cost(wildcards):
    own = experiment_of(wildcards)
    if own["slices"]:
        return slice_cost(settings["slices"]["size"], own["karnet"]["backbone"])
    record = Path(SCAN_RECORD.format(scan=next(iter(cohort_index()["scans"]))))
    return volume_cost(volume_share(record, TRAINING["voxel_mm"]), own["model"])


def slices_a_scan():
    return 1 if cohort_index()["slices"] else settings["slices"]["count"]


def slices_in_all():
    return len(cohort_index()["scans"]) * slices_a_scan()


def task_images(wildcards):
    scans = sum(cohort_index()["scans_by_label"][label] for label in cohort_index()["tasks"][wildcards.task]["class_of"])
    return scans * (slices_a_scan() if experiment_of(wildcards)["slices"] else 1)


def tested_images(wildcards):
    return task_images(wildcards) / (5 if split_by_image() else folds_in_a_repeat(wildcards.task))


def pass_seconds(wildcards, passes):
    return cost(wildcards).seconds(passes, ALL_CORES, USES_GPU)


def training_seconds(wildcards):
    epochs = experiment_of(wildcards)["training"]["epochs"]
    return pass_seconds(wildcards, epochs * (task_images(wildcards) - tested_images(wildcards)))


def training_mb(wildcards):
    return cost(wildcards).mb(experiment_of(wildcards)["training"]["batch_size"], task_images(wildcards), USES_GPU)


def explaining_mb(wildcards):
    return cost(wildcards).mb(64 if experiment_of(wildcards)["slices"] else 2, 0, USES_GPU)
