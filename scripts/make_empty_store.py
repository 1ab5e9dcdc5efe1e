"""Write down the tables that MLflow's migrations end with. Run it whenever MLflow is upgraded.

uv run python scripts/make_empty_store.py
"""

import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from lungsig.registry.database import EMPTY_STORE


def main() -> None:
    from mlflow import MlflowClient

    with TemporaryDirectory() as folder:
        database = Path(folder, "mlflow.db")
        MlflowClient(f"sqlite:///{database}").search_experiments()
        with closing(sqlite3.connect(database)) as connection:
            # The default experiment names a folder of this machine. MLflow makes it again.
            connection.execute("DELETE FROM experiments")
            statements = "\n".join(connection.iterdump())
    heading = f"-- The tables of MLflow {version('mlflow')} (Apache-2.0), written by scripts/make_empty_store.py."
    Path(str(EMPTY_STORE)).write_text(f"{heading}\n{statements}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
