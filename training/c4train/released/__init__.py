"""What programs and checkpoints of 9ceb072 name, built on today's runs. Nothing else uses it."""
