name: smoke

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: smoke-${{ github.ref }}
  cancel-in-progress: true

jobs:
  smoke:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container:
      image: debian:12
      # bubblewrap makes namespaces and mounts /proc, which Docker's defaults forbid. The runner's
      # AppArmor also restricts the user namespaces of a process without CAP_SYS_ADMIN.
      options: >-
        --init --cap-add SYS_ADMIN --security-opt seccomp=unconfined
        --security-opt apparmor=unconfined --security-opt systempaths=unconfined
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/set-up
      - uses: actions/cache@v5
        with:
          path: /var/cache/wfcore/runtimes
          key: smoke-programs-${{ hashFiles('matrices/smoke.toml', 'plugins/harnesses/**', 'framework/install/**') }}
      - run: scripts/smoke --out results
      - if: ${{ !cancelled() && hashFiles('results/summary.md') != '' }}
        run: cat results/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: smoke
          path: results
          overwrite: true
