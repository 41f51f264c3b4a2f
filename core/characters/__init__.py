"""CharacterSystem that move from pose to pose along a Markov chain, after Villegas."""
