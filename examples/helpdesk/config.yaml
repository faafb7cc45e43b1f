services:
  itsm:
    base_url: http://127.0.0.1:8750 # python ticket_service.py

handoff: call-a-person
