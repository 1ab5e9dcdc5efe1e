"""What a registered model runs.

This package is copied into every model, so it imports only NumPy, pandas and itself, by relative name.
"""
