"""Patients and their measurements, real or simulated."""
