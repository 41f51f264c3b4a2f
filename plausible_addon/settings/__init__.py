"""The settings that every role shares, the table of roles, and presets."""
