import pytest


@pytest.fixture(params=["anthropic", "openai"])
def provider(request):
    return request.param


@pytest.fixture
def scripted(start, llm_server, provider):
    """Starts a project whose LLM follows a script."""

    def scripted(files, *script, **settings):
        llm_server.script = list(script)
        return start(files | llm_server.config(provider, **settings))

    return scripted
