"""Finding, identifying and decoding audio files, and reading their tags."""
