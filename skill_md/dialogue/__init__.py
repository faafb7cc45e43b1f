"""(state, what was understood) -> (state, action). Pure: no I/O and no clock."""
