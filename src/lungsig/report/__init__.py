"""Plots and pages, made from logged results alone."""
