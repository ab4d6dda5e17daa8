"""`train restored-opponent`: torch SAC against a frozen policy from a checkpoint."""
