"""Choose rungs: pure functions of curves."""
