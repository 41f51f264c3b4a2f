"""Runs the chunks of searches in other processes, or on a Dask cluster. It never imports bpy."""
