"""`python -m peers FOLDER JOB [--threads N] [--python]` prints each peer's best times as JSON."""

import argparse
import json
import os
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("folder", type=Path)
parser.add_argument("job")
parser.add_argument("--threads", type=int)
parser.add_argument("--python", action="store_true")

if __name__ == "__main__":
    options = parser.parse_args()
    if options.threads:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])

    # Only now, since the libraries count the cores as they load.
    from peers.race import race

    print(json.dumps(race(options.folder, options.job, options.python)))
