"""`python -m peers [--threads N] [--python]` reads a folder and a job, as a line of JSON, and
answers with a line that has each peer's best times, until its input ends."""

import argparse
import json
import os
import sys
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--threads", type=int)
parser.add_argument("--python", action="store_true")

if __name__ == "__main__":
    options = parser.parse_args()
    if options.threads:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])

    # Only now, since the libraries count the cores as they load.
    from peers.race import race

    for line in sys.stdin:
        folder, job = json.loads(line)
        print(json.dumps(race(Path(folder), job, options.python)), flush=True)
