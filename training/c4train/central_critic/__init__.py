"""`train central-critic`: PPO whose critics see the partner, on a two-step game."""
