"""The replies that the command line, the service and the Python interface share."""
