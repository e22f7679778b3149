from pathlib import Path

import yaml

from photale.flows import deployed
from photale.tasks import STAGES


def test_prefect_yaml_deploys_every_flow_with_parameters_that_it_takes():
    deployments = yaml.safe_load((Path(__file__).parents[2] / "prefect.yaml").read_text())
    pools = set()
    for deployment in deployments["deployments"]:
        module, _, name = deployment["entrypoint"].rpartition(".")
        assert module == deployed.__name__
        form = getattr(deployed, name).parameters
        assert set(form.required) <= set(deployment["parameters"]) <= set(form.properties)
        pools.add((name, deployment["work_pool"]["name"]))
    on_cpu = {(name, "photale") for name in ["pipeline", *STAGES]}
    assert pools == on_cpu | {("generate", "photale-gpu")}
