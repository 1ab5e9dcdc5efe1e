from lungsig.registry.standing import mark_standing, standing_run
from lungsig.registry.store import Store


def test_a_run_stands_only_while_every_cohort_that_it_used_is_the_same(tmp_path):
    store = Store(tmp_path / "mlruns")
    run_id = store.client.create_run(store.experiment("prognosis"), tags={"level": "study"}).info.run_id
    store.client.log_param(run_id, "digest.carried", "old")
    store.client.set_terminated(run_id)
    mark_standing(store, "prognosis", run_id, "inputs")
    assert standing_run(store, "prognosis", "inputs", {"carried": "old", "unused": "any"}) == run_id
    assert standing_run(store, "prognosis", "inputs", {"carried": "new"}) is None
