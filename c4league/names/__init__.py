"""From what a user types to the agent that it means."""
