"""The models that read messages for the memory, and that choose what to quote from it."""
