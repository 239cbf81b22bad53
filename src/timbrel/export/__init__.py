"""Write tables of features in the formats that other tools read."""
