"""From what a file holds to what a model sees: scales, gene names and platforms."""
