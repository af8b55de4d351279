"""Frozen pretrained encoders. Each owns its preprocessing and pooling."""
