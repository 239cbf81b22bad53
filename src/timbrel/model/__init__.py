"""Recipes, the fitted model and its file."""
