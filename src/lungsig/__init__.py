"""Find lung-cancer gene signatures, validate them without leaks, and serve the winners."""

import importlib
import os
from typing import Any

# The libraries read these when they are first imported, and child processes inherit them.
os.environ.update(
    DO_NOT_TRACK="1",
    DVC_NO_ANALYTICS="1",
    DVC_STUDIO_OFFLINE="1",
    GX_ANALYTICS_ENABLED="false",
    ITERATIVE_DO_NOT_TRACK="1",
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR="false",
    MLFLOW_MODEL_CATALOG_URI="",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
)

# Imported on first use, so that the command line starts at once.
_MODULES = {
    "Cox": "learners.cox",
    "CoxPanel": "learners.panel",
    "cox_screen": "selectors.cox_screen",
    "SurvivalForest": "learners.survival_forest",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'lungsig' has no attribute {name!r}")
    return getattr(importlib.import_module(f"lungsig.{_MODULES[name]}"), name)
