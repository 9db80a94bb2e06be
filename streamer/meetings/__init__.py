"""Live meetings: their folders, their running state, and the host that keeps many of them."""
