handoff: call-a-person
