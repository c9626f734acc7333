"""Works out which modules a worker imports as it starts, and so which tasks it has."""
