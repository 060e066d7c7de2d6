"""The smaller routes, a file each. None of them changes the notebook."""
