name: Set up
description: Furnishes a Debian 12 container, and builds wfcore from a compiler cache.

runs:
  using: composite
  steps:
    - shell: bash
      run: |
        apt-get -qq update
        apt-get -qq install -y --no-install-recommends bzip2 ca-certificates zstd
        {
          echo "CCACHE_DIR=/var/cache/ccache"
          echo "CCACHE_MAXSIZE=500M"
          echo "WFCORE_CACHE=/var/cache/wfcore"
        } >>"$GITHUB_ENV"
    # With it, each harness gets the Node or Python that it needs.
    - uses: mamba-org/setup-micromamba@v2
      with:
        micromamba-binary-path: /usr/local/bin/micromamba
        init-shell: none
        generate-run-shell: false
        post-cleanup: none
    - uses: actions/cache/restore@v5
      id: objects
      with:
        path: /var/cache/ccache
        key: ccache-${{ hashFiles('CMakeLists.txt', 'framework/**', 'plugins/**', 'sdk/**') }}
        restore-keys: ccache-
    - shell: bash
      run: scripts/setup && scripts/build wfcore
    # Now, before any harness's code has run.
    - uses: actions/cache/save@v5
      if: steps.objects.outputs.cache-hit != 'true'
      with:
        path: /var/cache/ccache
        key: ${{ steps.objects.outputs.cache-primary-key }}
