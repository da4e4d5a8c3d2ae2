"""Runs clang-tidy, the GPU compile checks and the header checks of a configured build, several jobs at a time."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path

import gpu
import headers
import tidy
from jobs import Failure, Job

# The longest jobs come first, so that no core is left with one at the end.
STAGES: dict[str, Callable[[Path], Iterable[Job]]] = {
    "cuda-other-scalars": partial(gpu.cuda_jobs, other_scalars=True), "cuda": gpu.cuda_jobs,
    "hip-other-scalars": partial(gpu.hip_jobs, other_scalars=True), "hip": gpu.hip_jobs,
    "cuda-cards": gpu.cuda_card_jobs, "hip-cards": gpu.hip_card_jobs,
    "tidy": tidy.jobs, "headers": headers.jobs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("stages", nargs="+", choices=STAGES)
    parser.add_argument("--only", default="", help="run the jobs whose name contains this")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()

    failed = []
    with ThreadPoolExecutor(options.jobs) as pool:
        running = {}
        for stage in filter(options.stages.__contains__, STAGES):
            try:
                for job in STAGES[stage](options.build.resolve()):
                    if options.only in job.name:
                        running[pool.submit(job.run)] = job.name
            except Failure as failure:
                failed.append(stage)
                print(f"FAILED {stage}\n{failure}", flush=True)

        for future in as_completed(running):
            try:
                duration, report = future.result()
                print(f"passed {running[future]} ({duration})\n{report}".rstrip(), flush=True)
            except Failure as failure:
                failed.append(running[future])
                print(f"FAILED {running[future]}\n{failure}", flush=True)

    if failed:
        sys.exit("Failed: " + ", ".join(failed))
    if not running:
        sys.exit("No job matches")


if __name__ == "__main__":
    main()
