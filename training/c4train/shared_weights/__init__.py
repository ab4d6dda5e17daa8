"""`train shared-weights`: PPO policies on CartPole that share their first layer."""
