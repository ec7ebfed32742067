"""Video over the network."""
