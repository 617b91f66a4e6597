"""The examples in the docstrings and in the manual run, and print what they show."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

import clustermetrics as cm
from clustermetrics._cli import build_parser, main
from tests.helpers import compiles_as_latex

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PUBLIC = [getattr(x, name) for x in (cm, cm.experiments, cm.plot) for name in x.__all__]
PUBLIC.remove(cm.METRICS)
BLOCK = re.compile(r"(?:`([\w.]+)`:\n\n)?^```(\w+)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def failures(test):
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    return runner.run(test, clear_globs=False).failed


@pytest.mark.parametrize("thing", [cm, *PUBLIC], ids=lambda thing: thing.__name__)
def test_docstrings(thing):
    tests = doctest.DocTestFinder(recurse=thing is not cm).find(thing, module=False, globs={})
    assert any(test.examples for test in tests)
    assert sum(map(failures, tests)) == 0


@pytest.mark.process
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if re.search("```(py|console)", page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_pages(page, tmp_path, monkeypatch, capsys, request):
    monkeypatch.chdir(tmp_path)
    names = {}
    for file_name, language, text in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            with threadpool_limits(1):  # scikit-learn's threads spin, and crawl on a busy machine
                exec(text, names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0)
            assert failures(test) == 0
            names = test.globs
        elif language == "csv":
            Path(file_name).write_text(text, "utf-8")
        elif language == "console":
            command, _, output = text.partition("\n")
            assert main(shlex.split(command)[2:]) == 0
            assert capsys.readouterr().out == output
        elif text.startswith("clustermetrics "):  # on files that the reader brings
            build_parser().parse_args(shlex.split(text)[1:])
    for figure in tmp_path.glob("*.png"):
        assert f"(figures/{figure.name})" in page.read_text("utf-8")
        if request.config.getoption("--write-figures"):
            shutil.copy(figure, ROOT / "docs/figures")
    if "results" in names:
        assert names["results"]["error"].isna().all()
        assert Path("accuracy.pdf").stat().st_size
        assert compiles_as_latex(names["latex"], tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text("utf-8")):
        content = (page.parent / path).read_bytes().lower()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n".encode() in content


def test_every_metric_is_described():
    manual = (ROOT / "docs/metrics.md").read_text("utf-8")
    for name in cm.evaluate([0], [0], "all"):
        assert f"`{name}`" in manual


def test_the_reference_lists_every_public_name():
    listed = re.findall(
        r"^\.\. (?:auto\w+|py:data):: (\S+)$", (ROOT / "docs/api.md").read_text("utf-8"), re.M
    )
    names = [*cm.__all__, "experiments", "plot"]
    assert sorted(listed) == sorted(f"clustermetrics.{name}" for name in names)


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("pyproject.toml", 'version = "{}"'),
        ("CITATION.cff", "version: {}"),
        ("docs/changelog.md", "## {}"),
    ],
)
def test_the_version_is_the_same_everywhere(path, line):
    assert line.format(cm.__version__) in (ROOT / path).read_text("utf-8").splitlines()
