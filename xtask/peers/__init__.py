"""Times other libraries on one row of `cargo xtask bench`. `jobs.py` says what they do."""
