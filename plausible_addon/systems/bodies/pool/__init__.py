"""Pool tables and trick shots."""
