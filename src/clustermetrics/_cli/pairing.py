"""Which true image goes with which predicted one: by name in folders, or by what * matches."""

from __future__ import annotations

import argparse
import glob
import math
import os
import re
from pathlib import Path
from typing import cast

from .._files.formats import is_zarr
from .._files.selectors import Source
from .._files.text import natural_order
from .._scoring.errors import plural

_CLUTTER = ("thumbs.db", "desktop.ini")


def names_many(source: Source) -> bool:
    path = Path(source.path)
    return not path.exists() or (path.is_dir() and not is_zarr(path))


def pair_files(
    truth: Source, prediction: Source, args: argparse.Namespace, notes: list[str]
) -> list[tuple[str, Source, Source]]:
    are_folders = [Path(source.path).exists() for source in (truth, prediction)]
    suffixes = args.truth_suffix, args.pred_suffix
    if all(are_folders):
        is_shared = Path(truth.path).samefile(prediction.path)
        true = _images_in(truth, suffixes[0], suffixes[1] if is_shared else "")
        pred = _images_in(prediction, suffixes[1], suffixes[0] if is_shared else "")
        advice = "If the names end differently, pass --truth-suffix and --pred-suffix. "
    elif any(are_folders) or any(suffixes):
        raise ValueError("A pattern is paired with another pattern, and takes no suffix.")
    else:
        true, pred = _images_matching(truth), _images_matching(prediction)
        true, pred, advice = _without_rivals(true, pred), _without_rivals(pred, true), ""
    shared = sorted(true.keys() & pred.keys(), key=natural_order)
    for ours, theirs, where in ((true, pred, prediction.path), (pred, true, truth.path)):
        lacking = [source.path for name, source in ours.items() if name not in theirs]
        if lacking and (args.missing == "raise" or not shared):
            raise ValueError(
                f"{where} has no match by name for {plural(len(lacking), 'file')}, such as "
                f"{lacking[0]}. {advice}To score the files that have one, pass --missing drop."
            )
    left_out = len(true) + len(pred) - 2 * len(shared)
    rest = f", {plural(left_out, 'file')} without a partner left out" if left_out else ""
    notes.append(
        f"{truth.path} and {prediction.path}: {plural(len(shared), 'pair')} of files{rest}"
    )
    return [(name, true[name], pred[name]) for name in shared]


def _images_matching(pattern: Source) -> dict[str, Source]:
    """By what the stars match. Leading zeros do not count, since programs pad differently."""
    text = os.path.normpath(pattern.path)
    if "*" not in text or re.search(r"[?\[]", text):
        raise ValueError(
            f"{pattern.path} can be paired only by what * matches, and takes no ? or [."
        )
    regex = "(.*)".join(map(re.escape, re.split(r"\*+", text)))
    images: dict[str, Source] = {}
    for path in sorted(glob.glob(text)):
        parts = cast(re.Match[str], re.fullmatch(regex, path, re.DOTALL | re.IGNORECASE)).groups()
        name = "/".join(str(int(part)) if part.isdecimal() else part for part in parts)
        _add_image(images, name, Source(path, pattern.selector))
    return images


def _without_rivals(ours: dict[str, Source], theirs: dict[str, Source]) -> dict[str, Source]:
    """A file that both patterns match goes to the one that leaves less of it to its stars."""
    lengths = {os.path.realpath(source.path): len(name) for name, source in theirs.items()}
    return {
        name: x
        for name, x in ours.items()
        if lengths.get(os.path.realpath(x.path), math.inf) >= len(name)
    }


def _add_image(images: dict[str, Source], name: str, image: Source) -> None:
    if name in images:
        raise ValueError(
            f"{images[name].path} and {image.path} have the same name, so neither can be paired."
        )
    images[name] = image


def _images_in(folder: Source, suffix: str, rival: str) -> dict[str, Source]:
    """Where both sides share a folder, a file goes to the side whose suffix covers more of it."""
    images: dict[str, Source] = {}
    for path in sorted(Path(folder.path).iterdir()):
        name, rival_name = _without_suffix(path, suffix), _without_suffix(path, rival)
        if name is None or path.name.startswith(".") or path.name.lower() in _CLUTTER:
            continue
        if rival_name is not None and len(rival_name) < len(name):
            continue
        _add_image(images, name, Source(str(path), folder.selector))
    if not images:
        problem = f"has no file whose name ends in {suffix}" if suffix else "is an empty folder"
        raise ValueError(f"{folder.path} {problem}.")
    return images


def _without_suffix(path: Path, suffix: str) -> str | None:
    """The suffix may include the file's ending. None if the name does not end so."""
    return next(
        (x.removesuffix(suffix) for x in (path.stem, path.name) if x.endswith(suffix)), None
    )
