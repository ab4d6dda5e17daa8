"""The subcommands that belong to neither side, and the flags and output that all share."""
