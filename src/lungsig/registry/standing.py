"""Tell whether a study's latest run still stands, so that running it again could change nothing."""

from lungsig.registry.champions import aliased
from lungsig.registry.store import Store
from lungsig.shelf import key_of

TAG = "stands_for"


def standing_run(store: Store, study: str, inputs: str) -> str | None:
    """Return the latest run, if it had these `inputs` and the aliases are where its verdict left them."""
    for run in store.study_runs(study, limit=1):
        if run.data.tags.get(TAG) == _state(store, study, inputs):
            return run.info.run_id
    return None


def mark_standing(store: Store, study: str, run_id: str, inputs: str) -> None:
    """Record that a run is complete, and that its verdict has been applied."""
    store.client.set_tag(run_id, TAG, _state(store, study, inputs))


def _state(store: Store, study: str, inputs: str) -> str:
    holders = [aliased(store, study, alias) for alias in ("champion", "challenger")]
    return key_of(inputs, [version and (str(version.version), version.run_id) for version in holders])
