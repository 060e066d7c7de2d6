"""Finding passages by words and by meaning. It writes only vectors and their index."""
