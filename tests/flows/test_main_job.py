from prefect.client.orchestration import get_client
from support import edited, lungsig, simulated

from lungsig.workspace.cohorts import store
from lungsig.workspace.paths import Workspace


def test_patients_who_fail_validation_are_named_to_the_user_and_not_to_prefect(empty_workspace, prefect_server):
    cohort = edited(simulated(), os_days=-123.0)
    store(Workspace.open(empty_workspace), [cohort])
    outcome, patient = lungsig("-C", empty_workspace, "validate"), cohort.clinical.index[0]
    assert (outcome.status, patient in outcome.err, "-123" in outcome.err) == (1, True, True)
    with get_client(sync_client=True) as client:
        runs = client.read_flow_runs()
    (run,) = [run for run in runs if run.parameters.get("root") == str(empty_workspace)]
    assert "Validation failed" in run.state.message
    assert patient not in run.model_dump_json()
    assert "-123" not in run.state.message
