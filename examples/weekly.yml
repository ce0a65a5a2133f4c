# A GitHub Actions workflow: compare two scanners every week, on four machines.
# Copy it to .github/workflows/ in your own repository, and change the values
# under env. A scanner's key goes in the env of the scan step.
name: weekly comparison

on:
  schedule:
    - cron: "0 2 * * 6"
  workflow_dispatch:

permissions:
  contents: read

env:
  # Where on GitHub you get Flagrant from. Name a tag or a commit, so that every week is measured alike.
  FLAGRANT_REPOSITORY: OWNER/flagrant
  FLAGRANT_REF: v1.0.0
  CORPUS: practice
  BASELINE: crawler
  CANDIDATE: reference
  REPLICATES: "1"

jobs:
  scan:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4 # your scanner files, and your corpus if you have one
      - uses: actions/checkout@v4
        with:
          repository: ${{ env.FLAGRANT_REPOSITORY }}
          ref: ${{ env.FLAGRANT_REF }}
          path: .flagrant-source
      - uses: actions/setup-go@v5
        with:
          go-version-file: .flagrant-source/go.mod
          cache-dependency-path: .flagrant-source/go.sum
      - run: go -C .flagrant-source install ./cmd/flagrant
      - name: scan
        env:
          SHARD: ${{ matrix.shard }}
        # A job has six hours. Exit code 3 means invalid trials, which the compare job judges.
        run: |
          flagrant run --corpus "$CORPUS" --scanner "$BASELINE" --scanner "$CANDIDATE" \
            --replicates "$REPLICATES" --shard "$SHARD/4" --parallel 2 --max-duration 4h \
            --out "shards/shard-$SHARD" || test $? = 3
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shards/shard-${{ matrix.shard }}
          include-hidden-files: true

  compare:
    needs: scan
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          repository: ${{ env.FLAGRANT_REPOSITORY }}
          ref: ${{ env.FLAGRANT_REF }}
          path: .flagrant-source
      - uses: actions/setup-go@v5
        with:
          go-version-file: .flagrant-source/go.mod
          cache-dependency-path: .flagrant-source/go.sum
      - run: go -C .flagrant-source install ./cmd/flagrant
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - name: compare
        # The last command is the gate. It exits 4 for a worse candidate, and 3 for invalid or missing trials.
        run: |
          flagrant report shards/* --out weekly || test $? = 3
          cat weekly/report.md >> "$GITHUB_STEP_SUMMARY"
          flagrant verify weekly
          flagrant compare weekly --fail-if-worse --junit compare.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: weekly
          path: |
            weekly
            compare.xml
          include-hidden-files: true
