"""Quality measures: arrays in, numbers out."""
