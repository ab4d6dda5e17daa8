"""`train league`: one learner against a growing pool of its own snapshots."""
