"""Times whole processes side by side. Run it as `python -m benchmarks [PROJECT ...]`."""
