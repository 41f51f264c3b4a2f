"""Things that hop: one leg spring on the ground, and gravity alone in the air."""
