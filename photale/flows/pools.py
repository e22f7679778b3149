"""Make the work pools that prefect.yaml deploys to: `python -m photale.flows.pools`.

`prefect work-pool create` would do, but it has the server fetch a list of workers from GitHub.
"""

from contextlib import suppress

from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.exceptions import ObjectAlreadyExists
from prefect.workers.process import ProcessWorker

POOLS = ("photale", "photale-gpu")


def main() -> None:
    template = ProcessWorker.get_default_base_job_template()
    with get_client(sync_client=True) as client:
        for name in POOLS:
            pool = WorkPoolCreate(name=name, type=ProcessWorker.type, base_job_template=template)
            with suppress(ObjectAlreadyExists):
                client.create_work_pool(pool)


if __name__ == "__main__":
    main()
