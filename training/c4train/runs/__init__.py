"""What any job needs: its settings, the run and its folder, launching, progress and resuming."""
