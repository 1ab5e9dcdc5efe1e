"""Find lung-cancer gene signatures, validate them without leaks, and serve the winners."""

import importlib
from typing import Any

# Imported on first use, so that the command line starts at once. The API reference keeps this order.
_MODULES = {
    "read_cohort": "notebook.cohorts",
    "run_study": "notebook.studies",
    "Variant": "notebook.studies",
    "Result": "notebook.result",
    "evaluate": "notebook.reviews",
    "load_model": "notebook.exported",
    "Workspace": "notebook.workspace",
    "InputError": "errors",
    "cox_screen": "selectors.cox_screen",
    "Cox": "learners.cox",
    "CoxPanel": "learners.panel",
    "SurvivalForest": "learners.survival_forest",
}
_PACKAGES = ("learners", "selectors")
__all__ = [*_MODULES, *_PACKAGES]


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return importlib.import_module(f"lungsig.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'lungsig' has no attribute {name!r}")
    return getattr(importlib.import_module(f"lungsig.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
