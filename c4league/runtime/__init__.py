"""What any part may need of its process: Ray, the frameworks, kernels, files, stopping."""
