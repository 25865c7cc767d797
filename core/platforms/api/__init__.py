"""What the platforms' API parts share, and the protocol by which the engine calls them."""
