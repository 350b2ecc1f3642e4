# Builds and tests the files of a release, and keeps them as the artifact `release`. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  build:
    strategy: &platforms
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x86_64, runner: ubuntu-24.04 }
          - { platform: linux-aarch64, runner: ubuntu-24.04-arm }
          - { platform: linux-musl-x86_64, runner: ubuntu-24.04 }
          - { platform: linux-musl-aarch64, runner: ubuntu-24.04-arm }
          - { platform: macos-x86_64, runner: macos-15-intel }
          - { platform: macos-aarch64, runner: macos-15 }
          - { platform: windows-x86_64, runner: windows-2025 }
          - { platform: windows-aarch64, runner: windows-11-arm }
    name: Build ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - &keep-line-ends
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - &python
        uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - if: runner.os == 'Linux'
        run: tools/release/in-container build ${{ matrix.platform }}
      - if: runner.os != 'Linux'
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          tools/release/build ${{ matrix.platform }}
      - run: tools/release/package ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: built-${{ matrix.platform }}
          path: target/dist
          if-no-files-found: error
          retention-days: 1

  gather:
    name: Gather
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - &java
        uses: actions/setup-java@v4
        with:
          # This one has Java 17 for Windows on aarch64.
          distribution: microsoft
          java-version: 17
      - &node
        uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/download-artifact@v4
        with:
          pattern: built-*
          merge-multiple: true
          path: target/dist
      - run: tools/release/gather
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: target/dist/files
          if-no-files-found: error

  test:
    strategy: *platforms
    name: Test ${{ matrix.platform }}
    needs: gather
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - *keep-line-ends
      - uses: actions/checkout@v4
      - *python
      - *java
      - *node
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: target/dist/files
      - if: contains(matrix.platform, 'musl')
        run: tools/release/in-container test ${{ matrix.platform }}
      - if: ${{ !contains(matrix.platform, 'musl') }}
        run: tools/release/test ${{ matrix.platform }}
