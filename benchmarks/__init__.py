"""The commands behind each published figure. Run one as `python -m benchmarks.FOLDER.NAME`."""
