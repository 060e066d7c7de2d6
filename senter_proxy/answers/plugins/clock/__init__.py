"""Times, zones and the calendar. It reads the shipped table of places, and calls no service."""
