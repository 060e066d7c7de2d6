"""The dashboard's API. It may change the notebook, the mode and the user's rules."""
