"""The rules, the notations and the observation. Imports no Ray, torch or TensorFlow."""
