"""A saved model applied to clips: probabilities, timelines, episodes and explanations."""
