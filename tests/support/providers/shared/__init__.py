"""What the imitations have in common."""
