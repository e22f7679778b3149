"""Prefect flows: order, retries, schedules and training."""
