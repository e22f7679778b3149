"""Prefect flows: order, retries, schedules and training."""

import os

#: Prefect reads these as it is imported. DO_NOT_TRACK alone leaves the server's heartbeat on.
PRIVATE = {"DO_NOT_TRACK": "1", "PREFECT_SERVER_ANALYTICS_ENABLED": "false"}
os.environ.update(PRIVATE)
