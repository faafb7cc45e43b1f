"""What the turn log says about how skills are used."""
