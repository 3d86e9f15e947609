"""What a Dagster run works on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

from turnmine.core.errors import private_failures
from turnmine.core.run import Run
from turnmine.core.sources import Source
from turnmine.core.workspace import Workspace

if TYPE_CHECKING:
    from turnmine.release.build import ReleaseOptions


@dataclass(frozen=True)
class Mine:
    """A workspace, with what the command line asks of it. Dagster would store and show run config; this it cannot."""

    workspace: Workspace
    files: Sequence[Source] = ()  # read in place of the configured sources
    release: "tuple[Path, ReleaseOptions] | None" = None

    @contextmanager
    def working_on(self, supplier: str, context: dg.AssetExecutionContext) -> Iterator[Run]:
        """Every asset works inside this, so that no exception carries SQL into Dagster's event log."""
        with private_failures(self.workspace.failure_report(context.run.run_id)):
            yield Run.start(self.workspace, supplier, context.run.run_id)


def mine_resource(mine: Mine) -> dg.ResourceDefinition:
    """The lock is held from a run's first step to its last. Dagster's pools do not keep two runs apart."""

    def hold_lock(_: dg.InitResourceContext) -> Iterator[Mine]:
        with mine.workspace.locked():
            yield mine

    return dg.ResourceDefinition(hold_lock, description="The workspace, locked for the length of a run.")
