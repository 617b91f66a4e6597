import numpy as np
import pytest
from matplotlib.figure import Figure

import clustermetrics as cm

# A match with an IoU of 2/3, a missed object, and an invented one.
TRUE = np.array([[1, 1, 1, 0, 2], [0, 0, 0, 0, 0]])
PRED = np.array([[7, 7, 0, 0, 0], [0, 0, 0, 1, 1]])


def draw(*arguments, **keywords):
    ax = cm.plot.objects(*arguments, **keywords, ax=Figure(layout="constrained").subplots())
    ax.figure.draw_without_rendering()
    return ax


def fates(ax, shape):
    """The legend's word for the colour at the centre of each pixel, a row to a line."""
    legend, painted = ax.get_legend(), ax.images[-1].get_array()
    words = {
        tuple(round(255 * x) for x in patch.get_facecolor()[:3]): text.get_text().split()[1]
        for patch, text in zip(legend.get_patches(), legend.get_texts(), strict=True)
    }
    zoom = len(painted) // shape[0]
    centres = painted[zoom // 2 :: zoom, zoom // 2 :: zoom].tolist()
    return [" ".join(words[tuple(x[:3])] if x[3] else "-" for x in row) for row in centres]


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, cm.Partition, lambda x: x * 1.0])
def test_each_object_has_the_colour_of_its_fate(form):
    ax = draw(form(TRUE), form(PRED))
    assert fates(ax, TRUE.shape) == ["matched matched - - missed", "- - - invented invented"]
    assert ax.images[0].get_extent() == [-0.5, 4.5, 1.5, -0.5]


@pytest.mark.parametrize(
    ("options", "legend"),
    [
        ({"threshold": 0.7}, "0 matched 2 missed 2 invented"),
        ({"background": None, "threshold": 0.4}, "2 matched 1 missed 1 invented"),
        ({"background": 2}, "2 matched 0 missed 1 invented"),
    ],
)
def test_the_legend_counts_as_match_objects_does(options, legend):
    texts = draw(TRUE, PRED, **options).get_legend().get_texts()
    assert " ".join(x.get_text() for x in texts) == legend


def test_objects_that_touch_or_overlap_stay_apart():
    painted = draw([[1, 2]], [[3, 4]]).images[0].get_array()
    assert painted[75, [75, 150], 3].tolist() == [140, 255]
    painted = draw([[1, 1, 1]], [[0, 2, 0]]).images[0].get_array()
    assert len(np.unique(painted[40:60, 140:160].reshape(-1, 4), axis=0)) == 2


@pytest.mark.parametrize("image", [TRUE * 0.5, np.dstack([TRUE * 900] * 3).astype("u2")])
def test_an_image_lies_beneath(image, caplog):
    below, above = draw(TRUE, PRED, image=image).images
    assert np.allclose(below.get_array().reshape(2, 5, -1)[..., 0], TRUE / 2)
    assert below.get_extent() == above.get_extent()
    assert not caplog.records  # of clipped colours


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((np.stack([TRUE] * 2),) * 2, {}, "pass one plane"),
        (([1, 2], [1, 2]), {}, "two axes"),
        ((TRUE, PRED.T), {}, "differ in shape"),
        ((TRUE, PRED, [0.5, 0.6]), {}, "one number"),
        ((TRUE, PRED), {"image": TRUE.T}, "the labels' shape"),
    ],
)
def test_bad_input(arguments, keywords, message):
    with pytest.raises(ValueError, match=message):
        draw(*arguments, **keywords)
