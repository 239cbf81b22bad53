"""The SQLite store of files seen and audio analysed."""
