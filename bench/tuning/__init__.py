"""Adapting a Whisper to a data set."""
