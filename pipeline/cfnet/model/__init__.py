"""CF-Net and the anchored model: their inputs, networks, training and saved form."""
