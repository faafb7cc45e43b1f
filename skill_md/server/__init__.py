"""`skill-md serve`: the HTTP API and the web page."""
