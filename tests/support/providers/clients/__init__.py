"""The other end: what talks to an imitation."""
