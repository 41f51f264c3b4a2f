"""A pond that answers whatever touches it. It lies in its own space: Z is up, and 0 is calm."""
