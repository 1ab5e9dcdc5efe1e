"""A packaged model's entry point. MLflow copies this file into the model, so it never imports lungsig."""

import importlib
import pkgutil
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.protos.databricks_pb2 import BAD_REQUEST
from mlflow.pyfunc import PythonModel

ROWS_REPORTED = 10


class SignatureModel(PythonModel):
    def load_context(self, context: Any) -> None:
        package, folder = context.model_config["package"], Path(context.artifacts["frozen"])
        # All at once: the next model with this code may need another module, after this folder has gone.
        for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
            importlib.import_module(f"{package}.{module.name}")
        self.model = importlib.import_module(f"{package}.storage").load(folder)
        self.answer = importlib.import_module(f"{package}.predict").predict
        self.version = (folder / "version.txt").read_text(encoding="utf-8")

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        columns = self.answer(self.model, model_input, self.version)
        if refused := [f"Row {row}: {text}" for row, text in enumerate(columns.pop("problem"), 1) if text]:
            more = f" {len(refused):,} rows have problems." if len(refused) > ROWS_REPORTED else ""
            raise MlflowException(" ".join(refused[:ROWS_REPORTED]) + more, error_code=BAD_REQUEST)
        for name, values in columns.items():
            if values.dtype.kind == "f" and (unknown := pd.isna(values)).any():
                # JSON has null but no NaN.
                columns[name] = values.astype(object)
                columns[name][unknown] = None
        return pd.DataFrame(columns)


set_model(SignatureModel())
