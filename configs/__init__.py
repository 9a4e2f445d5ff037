"""The presets and tables that ship with ladder."""
