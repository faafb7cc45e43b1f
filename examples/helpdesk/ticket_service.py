"""A tiny ticket system on this machine, for the REST tools to call. It forgets everything when it stops."""

import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

PORT = 8750
TICKETS = [
    {"ticket": "1001", "employee": "ann", "title": "Laptop won't charge", "status": "waiting for a part"},
    {"ticket": "1002", "employee": "ann", "title": "VPN drops", "status": "solved"},
    {"ticket": "1003", "employee": "bob", "title": "Second screen", "status": "open"},
]


class Tickets(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        address = urlsplit(self.path)
        employee = dict(parse_qsl(address.query)).get("employee", "")
        own = [each for each in TICKETS if each["employee"] == employee]
        pages = {"/tickets": own} | {f"/tickets/{each['ticket']}": each for each in own}
        self._answer(200 if address.path in pages else 404, pages.get(address.path, {}))

    def do_POST(self) -> None:
        given = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        own = {"ticket": str(1001 + len(TICKETS)), "title": "From the chat", "status": "open"}
        TICKETS.append({"employee": None} | given | own)
        self._answer(201, own)

    def _answer(self, status: int, body: object) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", PORT), Tickets) as server, suppress(KeyboardInterrupt):
        server.serve_forever()
