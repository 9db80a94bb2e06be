"""People's corrections, kept apart from what the machine wrote so that they outlast it."""
