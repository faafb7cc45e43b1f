"""The public scripted model, with what the engine's own tests need besides."""

import json

from skill_md.testing import ScriptedLlm


def proposal(skill, command="none", **values):
    """Each value is (value, quote), or one text for both."""
    pairs = {name: value if isinstance(value, tuple) else (value, value) for name, value in values.items()}
    listed = [{"name": name, "value": value, "quote": quote} for name, (value, quote) in pairs.items()]
    return json.dumps({"command": command, "skill": skill, "values": listed})


class LlmServer(ScriptedLlm):
    @property
    def headers(self):
        return self._server.headers

    def config(self, provider, **settings):
        llm = {"provider": provider, "base_url": self.url + "/v1" * (provider == "openai"), "model": "test"} | settings
        return {"config.yaml": json.dumps({"routing": {"encoder": "none"}, "llm": llm})}
