"""MLflow: runs, packaged models and the champion."""
