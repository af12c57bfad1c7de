"""The `fx` command: thin Click wrappers around the Python API."""
