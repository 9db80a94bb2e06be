"""Every neural network behind a small interface, and the engine that batches them."""
