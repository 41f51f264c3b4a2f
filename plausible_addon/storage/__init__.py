"""What is saved in the .blend: takes, and the ledger of each bake."""
