"""The built-in encoders, metrics and exporters. They register through entry points, as any other package's do."""
