# SPDX-License-Identifier: GPL-3.0-or-later
name: test
on: [push, pull_request]
permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: tests
            run: scripts/demo && scripts/test && tests/install/on_system.sh build build
          - name: packages
            run: scripts/package && tests/install/on_system.sh packages build/package
          - name: wheel
            run: scripts/wheel
          - name: sanitizers
            run: scripts/sanitize --python
          - name: linters
            run: scripts/lint
    env:
      SPARSEFFT_CMAKE_OPTIONS: -DENABLE_WERROR=ON
    steps:
      # Without git the checkout is no repository, and scripts/lint asks git for the files.
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: ${{ matrix.run }}
