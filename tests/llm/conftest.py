import pytest


@pytest.fixture
def scripted(start, llm):
    """Starts a project whose LLM follows a script."""

    def scripted(files, *script, **settings):
        llm.script = list(script)
        return start(files | llm.config(**settings))

    return scripted
