"""The values that stages pass to each other. Nothing here does I/O."""
