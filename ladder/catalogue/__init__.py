"""Plan and encode many titles."""
