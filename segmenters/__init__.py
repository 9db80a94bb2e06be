"""Where to cut: the protocol, and a module for each strategy."""
