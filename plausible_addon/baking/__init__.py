"""From takes to ordinary keyframes, and back to how things were."""
