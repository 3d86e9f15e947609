"""Times a function, or the `turnmine` command, with all of its processes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # the most that all processes held at one time

    def __str__(self) -> str:
        return f"{self.wall:6.1f} s wall {self.cpu:6.1f} s CPU {self.megabytes:6,.0f} MB"


def cpu_seconds() -> float:
    """Of this process and of the children that it has waited for."""
    return time.process_time() + sum(os.times()[2:4])


def cpu_cost(work: Callable[..., object], *arguments: object) -> float:
    """In seconds."""
    before = cpu_seconds()
    work(*arguments)
    return cpu_seconds() - before


def turnmine(*arguments: object) -> Cost:
    began, before, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    with psutil.Popen([sys.executable, "-m", "turnmine", *map(str, arguments)], stdout=subprocess.DEVNULL) as command:
        while True:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in (command, *command.children(recursive=True))))
            with suppress(psutil.TimeoutExpired):
                status = command.wait(0.1)
                break
    if status:
        sys.exit(f"turnmine {arguments[0]} failed")
    return Cost(time.perf_counter() - began, sum(os.times()[2:4]) - before, peak / 2**20)
