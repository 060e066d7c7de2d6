"""Finding passages by words and by meaning. It reads the store, and keeps the vector index."""
