"""resume.py PROGRAM FOLDER PIPELINE... checks each pipeline, and estimates what it leaves."""

import pathlib
import subprocess
import sys

source, folder, *pipelines = sys.argv[1:]
pathlib.Path(folder).mkdir(exist_ok=True)
subprocess.run(["lockstep", "check", source, "--pipeline", ",".join(pipelines)], check=True)
for number, pipeline in enumerate(pipelines):
    form = f"{folder}/{number}.mlir"
    print(form, pipeline, flush=True)
    passes = f"--pass-pipeline=builtin.module({pipeline})"
    subprocess.run(["lockstep-opt", source, passes, "-o", form], check=True)
    subprocess.run(["lockstep", "estimate", form], check=True, stdout=subprocess.DEVNULL)
    source = form
