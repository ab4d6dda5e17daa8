"""What chooses moves and plays matches. It knows nothing of HTTP."""
