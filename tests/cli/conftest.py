import json
from pathlib import Path

import pytest

from clustermetrics._cli import main


class Shell:
    """Runs commands in a scratch folder, and keeps the last one's standard error."""

    def __init__(self, capsys):
        self._capsys, self.notes = capsys, ""

    def write(self, name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode() if isinstance(text, str) else text)

    def call(self, arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        output, self.notes = self._capsys.readouterr()
        return status, output

    def run(self, *arguments):
        status, output = self.call(arguments)
        assert status == 0, self.notes
        return output

    def scores(self, *arguments):
        return json.loads(self.run("score", *arguments, "--format", "json"))

    def error(self, *arguments):
        status, output = self.call(arguments)
        assert (bool(status), output, self.notes.count("\n")) == (True, "", 1), output + self.notes
        return self.notes


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Shell(capsys)
