name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # pyproject.toml says which Pythons to build for, and how to test each wheel.
  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-15-intel, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - run: python -m pip install cibuildwheel
      - run: python -m cibuildwheel --output-dir wheelhouse
      - uses: actions/upload-artifact@v7
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl

  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - run: python -m pip install build
      - run: python -m build --sdist
      - name: Test the sdist, with its own tests
        working-directory: ${{ runner.temp }}
        run: |
          sdist=$(echo "$GITHUB_WORKSPACE"/dist/*.tar.gz)
          python -m pip install "${sdist}[test]"
          tar -xzf "$sdist"
          pytest -q -n auto fastsplit-*/tests
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist/*.tar.gz
