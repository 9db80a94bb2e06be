"""The HTTP and WebSocket server around a host of meetings."""
