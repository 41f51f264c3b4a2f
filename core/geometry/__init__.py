"""Triangle meshes, and batched questions about them."""
