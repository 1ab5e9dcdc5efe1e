"""The few hot loops, compiled with numba."""
