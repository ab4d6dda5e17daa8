"""What runs the process: starting Ray Serve and its proxy, and clearing up after them."""
