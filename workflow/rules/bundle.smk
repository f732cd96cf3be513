# The main model of each task, packed for `predict`.


def bundles(wildcards):
    return [f"models/{task}" for task in cohort_index()["tasks"]]


def main_run(wildcards):
    return run_of(next(iter(experiments_here())), wildcards.task)


def origin(wildcards):
    tasks, chain = cohort_index()["tasks"], [wildcards.task]
    while (source := settings["transfer"].get(chain[-1])) in tasks:
        chain.append(source)
    return {
        # With the labels that this study happened to lack.
        "class_of": {
            label: of
            for label, of in (settings["tasks"].get(chain[0], {}) | tasks[chain[0]]["class_of"]).items()
            if of in tasks[chain[0]]["classes"]
        },
        "cohort": {name: value for name, value in settings["cohort"].items() if name != "keep_withdrawn"},
        "preparation": {name: PREPROCESS[name] for name in ("engine", "extractor")} | training_settings("voxel_mm", "scaling"),
        "earlier_tasks": chain[1:],
    }


rule bundle:
    """Packing the model"""
    input:
        lambda wildcards: [
            f"{fold['folder']}/{name}" for fold in main_run(wildcards)["folds"] for name in ("weights.safetensors", "about.json")
        ],
        stack=lambda wildcards: stack_of(main_run(wildcards)),
        qc=rules.qc.output.table,
        splits=rules.split.output.splits,
        metrics=rules.metrics.output.table,
    output:
        folder=directory("models/{task}"),
    log:
        "logs/bundle/{task}.log",
    conda:
        ENVIRONMENT
    threads: workflow.cores or 1
    params:
        call=call("bundle", run=main_run, origin=origin, **training_settings("device")),
        files=named_files(),
    shell:
        JOB
