"""Makes objects: for examples, for the Add menu, and for bakes that need a figure."""
