# shellcheck shell=bash
# Each script here starts in the checkout, with a scratch folder and with warnings as errors.
set -euo pipefail
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export SKBUILD_CMAKE_DEFINE=CLUSTERMETRICS_WERROR=ON

# What the tests in tests/core and the kernels of tests/distances import.
# shellcheck disable=SC2034
core_test_needs=(hypothesis mpmath numpy pandas pyarrow pytest scikit-learn scipy threadpoolctl)
