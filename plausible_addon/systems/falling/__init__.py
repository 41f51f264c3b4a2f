"""Leaves, paper and other things that flutter down."""
