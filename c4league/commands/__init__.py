"""The subcommands that belong to neither side."""
