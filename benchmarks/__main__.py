"""All timings, one after another: python -m benchmarks"""

import subprocess
import sys

for name in ("peer", "scale", "shapes", "readers", "replay", "labels", "drafts", "review", "release"):
    print(f"\n== python -m benchmarks.{name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
