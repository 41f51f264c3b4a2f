"""Pictures in piles: painting pieces by where they end, and trading their starts."""
