"""Records and their schemas, settings, the workspace, errors and the executor."""
