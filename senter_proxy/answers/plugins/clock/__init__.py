"""The time and date. It reads the shipped table of places, and calls no service."""
