import json

import pytest

from skill_md.authoring.importing.convert import convert
from skill_md.authoring.importing.model import Options
from skill_md.contract.findings import Report
from skill_md.contract.parser import parse


@pytest.fixture
def imported():
    """Converts a text, bytes or JSON, and gives the contracts by id beside the whole result."""

    def imported(name, source, /, **options):
        text = source if isinstance(source, str | bytes) else json.dumps(source)
        result = convert(text if isinstance(text, bytes) else text.encode(), name, Options(**options))
        return {file.id: parse(file.text, Report("")) for file in result.files}, result

    return imported
