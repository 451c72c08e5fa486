name: Prepare
description: Readies an Ubuntu runner for everyarch, with its store cached.

inputs:
  cache-name:
    description: Tells this job's cache from the others'.
    required: true

runs:
  using: composite
  steps:
    # Ubuntu keeps user namespaces from unprivileged programs, and this project's own tests make some, as Podman does.
    - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      shell: bash
    - run: scripts/bootstrap
      shell: bash
    - id: key
      run: echo "value=$(date +%Y-%m)-$(rustc -V | cut -d' ' -f2)" >> "$GITHUB_OUTPUT"
      shell: bash
    - uses: actions/cache@v4
      with:
        path: ~/.cache/everyarch
        key: store-${{ inputs.cache-name }}-${{ steps.key.outputs.value }}-${{ hashFiles('targets/**', 'images/**', 'harness/agent/**') }}
