"""Questions in other languages, put into the English that the plugins read, and the replies."""
