# Builds every package on Debian 12, and then tests each on a real machine of its platform.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        platform: [manylinux2014_x86_64, manylinux2014_aarch64, win_amd64, macosx_13_0_arm64, web]
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates git
      - uses: actions/checkout@v4
      - if: matrix.platform == 'web'
        uses: mamba-org/setup-micromamba@v2
      - run: tools/package ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist
      - if: matrix.platform != 'web'
        name: Build the unit tests
        run: |
          tools/release/build ${{ matrix.platform }} graphferry_tests
          tar -cf tests.tar -C build-${{ matrix.platform }} bin
      - if: matrix.platform != 'web'
        uses: actions/upload-artifact@v4
        with:
          name: tests-${{ matrix.platform }}
          path: tests.tar
          retention-days: 1

  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - {platform: manylinux2014_x86_64, runner: ubuntu-22.04}
          - {platform: manylinux2014_aarch64, runner: ubuntu-22.04-arm}
          - {platform: win_amd64, runner: windows-2022}
          - {platform: macosx_13_0_arm64, runner: macos-14}
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v4
        with:
          pattern: "*${{ matrix.platform }}"
          merge-multiple: true
          path: dist
      - name: Run the unit tests
        env:
          GRAPHFERRY_ROOT: ${{ github.workspace }}
        run: |
          tar -xf dist/tests.tar -C dist
          dist/bin/graphferry_tests --gtest_brief=1 --gtest_filter='-*/RecordedCase.*'
      - name: Install the wheel, and convert with it
        run: python tests/release/installed_wheel.py dist/*.whl
