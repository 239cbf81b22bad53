"""The half of a recipe that uses no labels: from a file to frames, and from frames to windows."""
