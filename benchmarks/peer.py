"""A whole cold run beside DataHub's SqlParsingAggregator, on the same two logs."""

import subprocess
import tempfile
from pathlib import Path

import uv

from benchmarks.history import history, write_log
from benchmarks.timing import turnmine

DAYS = 25
LOGS = {"all by people": (50_000, 1.0), "one in twenty by a person": (500_000, 0.05)}
# DataHub pins its own sqlglot, so it cannot share our environment.
PACKAGES = ("--with", "acryl-datahub[sql-parser]~=1.7.0", "--with", "sqlparse")


def datahub_seconds(log: Path) -> float:
    script = Path(__file__).with_name("datahub_miner.py")
    command = [uv.find_uv_bin(), "run", "--quiet", "--isolated", "--no-project", *PACKAGES, "python", "-I", script, log]
    return float(subprocess.check_output(command))


def main() -> None:
    for name, (rows, human_share) in LOGS.items():
        with tempfile.TemporaryDirectory() as folder:
            log = write_log(Path(folder, "log.jsonl"), history(range(DAYS), rows // DAYS, human_share))
            ours, theirs = turnmine("run", log, "--workspace", Path(folder, "workspace")), datahub_seconds(log)
        print(f"{rows:,} rows, {name}: {ours}; DataHub {theirs:.0f} s CPU, {theirs / ours.cpu:.1f} times as much")


if __name__ == "__main__":
    main()
