"""The data that every system shares: motions, variations, takes and their digests."""
