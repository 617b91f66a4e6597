import pickle
import shutil
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from hypothesis import strategies as st


def cells_of(table):
    """A public table as a dict from (true label, predicted label) to count."""
    dense, true, pred = table.to_numpy(), table.true_labels.tolist(), table.pred_labels.tolist()
    return {(true[i], pred[j]): dense[i, j].item() for i, j in zip(*np.nonzero(dense), strict=True)}


def rows_of(core):
    return np.repeat(np.arange(core.n_rows), np.diff(core.row_start))


def label_pairs(true=None, pred=None, min_size=1, max_size=40):
    """Two equally long lists, by default of a few small integers."""
    small = st.integers(-1, 4)
    points = st.tuples(small if true is None else true, small if pred is None else pred)
    return st.lists(points, min_size=min_size, max_size=max_size).map(
        lambda pairs: ([t for t, _ in pairs], [p for _, p in pairs])
    )


def run_python(script, timeout=180, **keywords):
    """Run a script in a new interpreter, and return what it printed."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
        **keywords,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def compiles_as_latex(table, folder):
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    start, end = r"\documentclass{article}\usepackage{booktabs}\begin{document}", r"\end{document}"
    (folder / "paper.tex").write_text(f"{start}\n{table}{end}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    return subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode == 0


def unpickled(path):
    if np.lib.NumpyVersion(np.__version__) < "2.0.0":
        pytest.skip("NumPy 1 cannot read the arrays that NumPy 2 pickled")
    return pickle.loads(path.read_bytes())
