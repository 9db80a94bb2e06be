"""A Whisper runtime on torch, for any checkpoint in the Hugging Face layout."""
