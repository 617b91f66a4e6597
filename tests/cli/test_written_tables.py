"""Random tables, saved as other programs save them, are read rightly or not in silence."""

import csv
import io
import warnings

import numpy as np
import pandas as pd
import pytest

import clustermetrics as cm

POOLS = [
    ["0", "1", "2", "-1", "10"],
    ["T cell", "B cell", "NK", "Wild type"],
    ["oak", "elm", "ash", "unknown"],
    ["c1", "c2", "c30"],
    ["a, b", "c; d", 'say "e"', "f"],
    ["1", "2", "3", "noise"],
]
NAMES = ["label", "truth", "leiden", "k means", "res.0.5", "t", "Cluster ID", "V1"]


def by_pandas(frame, rng, has_header):
    index = bool(rng.integers(2))
    return frame.to_csv(sep=rng.choice(list(",\t;")), index=index, header=has_header), index


def by_r(frame, rng, has_header):
    def quoted(cell):
        return cell if cell.lstrip("-").isdigit() else '"' + cell.replace('"', '""') + '"'

    sep, index = rng.choice(list(",\t ")), bool(rng.integers(2))
    corner = ['""'] if index and sep == "," else []  # write.csv has one, and write.table none
    header = [corner + list(map(quoted, frame))] * has_header
    rows = [[f'"{i + 1}"'] * index + list(map(quoted, row)) for i, row in enumerate(frame.values)]
    return "".join(sep.join(row) + "\n" for row in header + rows), index


def by_numpy(frame, rng, has_header):
    text, sep = io.StringIO(), rng.choice(list(",\t "))
    np.savetxt(text, frame.to_numpy(), "%s", sep, header=sep.join(frame) * has_header)
    return text.getvalue(), False


def by_spreadsheet(frame, rng, has_header):
    text, blank = io.StringIO(), [""] * frame.shape[1]
    title = [["Results of May", *blank[1:]], blank] * (has_header and bool(rng.integers(2)))
    rows = [*title, *[list(frame)] * has_header, *frame.values, *[blank] * rng.integers(3)]
    csv.writer(text, delimiter=rng.choice(list(",;"))).writerows(rows)
    return "\ufeff" + text.getvalue(), False


def tables(write, count):
    """Each as (text, the column to ask for, its labels)."""
    rng = np.random.default_rng(list(write.__name__.encode()))
    for _ in range(count):
        # NumPy quotes nothing, so it can save only plain cells.
        pools = [x for x in POOLS if write is not by_numpy or " " not in "".join(x)]
        names = [x for x in NAMES if write is not by_numpy or " " not in x]
        length = rng.choice([3, 8, 40])
        chosen = rng.choice(names, rng.integers(1, 5), replace=False).tolist()
        frame = pd.DataFrame(
            {x: rng.choice(pools[rng.integers(len(pools))], length) for x in chosen}
        )
        has_header = bool(rng.integers(3))
        text, has_index = write(frame, rng, has_header)
        place = int(rng.integers(len(chosen)))
        by_name = has_header and rng.integers(3)
        yield (
            text,
            chosen[place] if by_name else place + 1 + has_index,
            frame[chosen[place]].tolist(),
        )


@pytest.mark.parametrize("write", [by_pandas, by_r, by_numpy, by_spreadsheet])
def test_a_table_is_read_rightly_or_not_in_silence(shell, write):
    right, wrong = 0, []
    for text, column, expected in tables(write, 300):
        shell.write("f", text)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                found = cm.Partition.read("f", column).labels.tolist()
            except ValueError:
                continue
        right += found == expected
        if found != expected and not caught:
            wrong.append((text, column, found))
    assert wrong == []
    assert right > 240


@pytest.mark.parametrize(
    "text", ["a,unknown,0\nb,1,0\nc,1,0\n", "noise\n1\n2\n", "Wild type\nMutant\nMutant\n"]
)
def test_a_header_on_weak_evidence_is_asked_about(shell, text):
    shell.write("f", text)
    with pytest.raises(ValueError, match="header=False"):
        cm.Partition.read("f", 1)
    assert len(cm.Partition.read("f", 1, header=False)) == 3
    assert len(cm.Partition.read("f", 1, header=True)) == 2


@pytest.mark.parametrize("header", ["id,leiden", "t,p", ",leiden", "cell,cell_type"])
def test_a_plain_header_gets_none(shell, header):
    shell.write("f", f"{header}\n1,5\n2,5\n")
    assert cm.Partition.read("f", 2).labels.tolist() == ["5", "5"]
