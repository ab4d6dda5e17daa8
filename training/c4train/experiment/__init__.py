"""`c4league experiment`: variants of `train league`, compared over seeds."""
