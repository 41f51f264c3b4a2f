"""One folder for each role. None imports another."""
