"""Turns public data sets into the project's rows. Only `repositories` touches a disk or network."""
