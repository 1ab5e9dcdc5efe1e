"""Prefect flows, installed as `lungsig.flows`."""
