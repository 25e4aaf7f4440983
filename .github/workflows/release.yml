name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Debian 12, because the bundle needs a C library as new as its builder's.
          - system: ubuntu-24.04
            container: python:3.13-bookworm
            display: xvfb-run --auto-servernum
          - system: windows-latest
          - system: macos-latest # Apple silicon
    runs-on: ${{ matrix.system }}
    container: ${{ matrix.container }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        if: runner.os != 'Linux'
        with:
          python-version: "3.13"
      - name: Install Qt's system libraries
        if: runner.os == 'Linux'
        run: |
          apt-get update
          python -B -c "from dtviewer.gui.shell.launcher import DEBIAN_PACKAGES; print(DEBIAN_PACKAGES)" |
            xargs apt-get install --yes xvfb xauth
      - name: Install Inno Setup
        if: runner.os == 'Windows'
        run: choco upgrade innosetup --version 6.7.1 --allow-downgrade --yes --no-progress
      - name: Build
        run: python packaging/bundle.py
      - name: Smoke test
        run: ${{ matrix.display }} python packaging/smoke.py
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ runner.os }}
          path: dist/*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: bundle
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
