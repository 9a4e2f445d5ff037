"""One module per verb, each with `add_arguments(parser)` and `run(args) -> int`. Its docstring is its help."""
