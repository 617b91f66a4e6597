"""From a path to columns. Each format is read through its own library."""

from .._support.libraries import import_extra

import_extra("pyarrow.compute", "files")
