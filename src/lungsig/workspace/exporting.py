"""Export one of the workspace's models."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lungsig.errors import InputError
from lungsig.handover.export import check_destination, export_model
from lungsig.registry.results import read_recipe, record_of_model
from lungsig.registry.store import Store
from lungsig.workspace.models import Opened, open_model
from lungsig.workspace.paths import Workspace
from lungsig.workspace.prediction import calibrated, check_platform
from lungsig.workspace.reference import GENES, reference_table


def export_study(
    workspace: Workspace, study: str, variant: str | None, platforms: Sequence[str], folder: Path
) -> Opened:
    """Export the champion or a variant of the latest run, calibrated for `platforms` too."""
    check_destination(folder)
    for own in (workspace.data, workspace.mlruns, workspace.reports):
        if folder.resolve().is_relative_to(own.resolve()):
            raise InputError(f"{own} is lungsig's own. Export elsewhere, such as -o {study}-model.")
    store = Store(workspace.mlruns)
    opened = open_model(store, study, variant)
    for platform in platforms:
        check_platform(workspace, opened.model, platform)
    model = calibrated(workspace, opened.model, platforms)
    record, name = record_of_model(store, opened.run_id)
    recipe = replace(read_recipe(store, opened.run_id), variant=name)
    rma_files = {platform.name: (workspace.data / platform.name).glob("rma-*.npy") for platform in model.platforms}
    export_model(folder, record, recipe, model, opened.version, reference_table(workspace, GENES), rma_files)
    return opened._replace(model=model)
