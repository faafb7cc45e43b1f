"""A loopback server that speaks both providers' protocols and answers from a script."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Stop:
    """An answer that ends for another reason than being complete."""

    anthropic: str
    openai: str


SILENCE = object()


def proposal(skill, command="none", **values):
    """Each value is (value, quote), or one text for both."""
    pairs = {name: value if isinstance(value, tuple) else (value, value) for name, value in values.items()}
    listed = [{"name": name, "value": value, "quote": quote} for name, (value, quote) in pairs.items()]
    return json.dumps({"command": command, "skill": skill, "values": listed})


class LlmServer(ThreadingHTTPServer):
    """A script holds texts, HTTP statuses, Stops, raw bytes and SILENCE. Its last entry repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests, self.headers = [], [], []
        self.closing = threading.Event()

    def config(self, provider, **settings):
        url = f"http://127.0.0.1:{self.server_port}" + "/v1" * (provider == "openai")
        llm = {"provider": provider, "base_url": url, "model": "test"} | settings
        return {"config.yaml": json.dumps({"routing": {"encoder": "none"}, "llm": llm})}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        server.headers.append(self.headers)
        entry = server.script.pop(0) if len(server.script) > 1 else server.script[0]
        if entry is SILENCE:
            server.closing.wait()
            return
        body = entry if isinstance(entry, bytes) else json.dumps(self._body(entry)).encode()
        self.send_response(entry if isinstance(entry, int) else 200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(body)

    def _body(self, entry):
        if isinstance(entry, int):
            return {"type": "error", "error": {"type": "api_error", "message": f"status {entry}"}}
        text, stop = ("", entry) if isinstance(entry, Stop) else (entry, Stop("end_turn", "stop"))
        if self.path.endswith("/messages"):
            return {"type": "message", "content": [{"type": "text", "text": text}], "stop_reason": stop.anthropic}
        return {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": stop.openai}]}

    def log_message(self, *arguments):
        pass
