"""Motion path cones: every way that a body can go, bounce by bounce."""
