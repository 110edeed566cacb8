"""What the host and the analysis both stand on: errors, units, text files and the run folder."""
