"""The training side: jobs that RLlib and Tune run, and that publish into a league."""
