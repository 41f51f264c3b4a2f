"""What a body collides as."""
