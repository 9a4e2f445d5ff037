"""The PyAV work: inspect, normalise, scale, encode and compare pictures."""
