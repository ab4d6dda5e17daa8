"""What speaks HTTP: routes, bodies, limits, access and error replies."""
