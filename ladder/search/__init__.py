"""Scan a title, probe it and model its rate-quality curves."""
