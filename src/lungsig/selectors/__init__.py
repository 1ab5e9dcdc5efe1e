"""Gene selection, as scikit-learn transformers."""
