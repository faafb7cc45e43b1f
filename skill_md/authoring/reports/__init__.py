"""What `check`, `test` and `diff` found, and the forms that it is printed in."""
