import pytest


@pytest.fixture(autouse=True)
def one_encoder():
    """These tests are about the encoder, so each load is a real one."""
