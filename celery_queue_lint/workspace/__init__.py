"""Where a project is, which files it has, and what is kept about them between runs."""
