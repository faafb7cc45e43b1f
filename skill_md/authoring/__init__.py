"""Tools for the people who edit and review skills."""
