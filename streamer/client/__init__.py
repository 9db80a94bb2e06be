"""Talking to a server. Nothing here imports a model."""
