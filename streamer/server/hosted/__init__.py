"""The interfaces of hosted transcription services, as translations of our own events."""
