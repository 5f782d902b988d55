"""What really happens to the source after the passes of its pipeline, shown at the source."""
