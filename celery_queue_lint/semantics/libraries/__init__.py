"""What is known of other libraries, one file for each."""
