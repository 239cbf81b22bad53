"""Where labels come from: folders, tags and CSV manifests."""
