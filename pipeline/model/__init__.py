"""CF-Net, the linear anchor, their training and their saved form."""
