"""Finding a text in what a CTC model heard."""
