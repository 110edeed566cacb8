"""`saberkit shell`: its commands, the interpreter that calls them, and the terminal."""
