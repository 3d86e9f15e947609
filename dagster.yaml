# For those who start Dagster themselves: TURNMINE_WORKSPACE=... dagster dev
# `turnmine run` and `turnmine ui` put the same settings in the workspace.
telemetry:
  enabled: false
nux:
  enabled: false
# Captured output would be stored outside private/, and libraries print SQL when they crash.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
