"""The forms in which a runner gets the learner's network, all made for speed."""
