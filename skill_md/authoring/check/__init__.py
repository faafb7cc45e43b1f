"""What `check` adds to the findings of loading: each contract against its code, the other skills and the standard."""
