"""`doctor`: tries what config.yaml names, and says which setting mends each failure."""
