"""Your own fusions, encoders and kinds of model. params.yaml names one as plugins.<file>:<Class>."""
