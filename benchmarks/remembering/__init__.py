"""The parts of memory.py that play a person's conversations."""
