name: everyarch
description: Run a Rust, C or C++ project's tests on other CPU architectures under QEMU, in one job or in shards.

inputs:
  step:
    description: "`test`; or for shards, `plan` before the jobs that test and `merge` after them."
    default: test
  args:
    description: The targets and options, as `everyarch test` takes them. `plan` takes those that pick cells.
    default: all
  shard:
    description: I/N, from the matrix that `plan` gives.
    default: ""
  cache:
    description: "`false` keeps no tools between runs."
    default: "true"
  working-directory:
    description: The project's folder.
    default: .
  artifact:
    description: The name of the uploaded report. Shards add their number to it.
    default: everyarch

outputs:
  matrix:
    description: From `plan`, a job matrix with a `target` and a `shard` for each target.
    value: ${{ steps.run.outputs.matrix }}

runs:
  using: composite
  steps:
    - id: prepare
      run: '"$GITHUB_ACTION_PATH/scripts/action" prepare'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        STEP: ${{ inputs.step }}
        ARGS: ${{ inputs.args }}
        SHARD: ${{ inputs.shard }}
    - id: binary
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/everyarch/bin
        key: everyarch-binary-${{ steps.prepare.outputs.binary }}
    - id: store
      uses: actions/cache/restore@v4
      if: inputs.step == 'test' && inputs.cache != 'false'
      with:
        path: ~/.cache/everyarch
        key: everyarch-store-${{ steps.prepare.outputs.store }}
    - uses: actions/download-artifact@v4
      if: inputs.step == 'merge'
      with:
        pattern: ${{ inputs.artifact }}-shard-*
        path: ${{ runner.temp }}/everyarch/shards
        merge-multiple: true
    - id: run
      run: '"$GITHUB_ACTION_PATH/scripts/action" "$STEP"'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        STEP: ${{ inputs.step }}
        ARGS: ${{ inputs.args }}
        SHARD: ${{ inputs.shard }}
        RELEASE: ${{ github.action_ref && format('{0}/{1}/releases/download/{2}', github.server_url, github.action_repository, github.action_ref) }}
    # The usual cache action saves only after a job that succeeded, and tests fail.
    - uses: actions/cache/save@v4
      if: ${{ !cancelled() && steps.binary.outputs.cache-hit != 'true' }}
      with:
        path: ${{ runner.temp }}/everyarch/bin
        key: ${{ steps.binary.outputs.cache-primary-key }}
    - uses: actions/cache/save@v4
      if: ${{ !cancelled() && inputs.step == 'test' && inputs.cache != 'false' && steps.store.outputs.cache-hit != 'true' }}
      with:
        path: ~/.cache/everyarch
        key: ${{ steps.store.outputs.cache-primary-key }}
    - uses: actions/upload-artifact@v4
      if: ${{ !cancelled() && inputs.step != 'plan' }}
      with:
        name: ${{ inputs.artifact }}${{ steps.prepare.outputs.suffix }}
        path: ${{ runner.temp }}/everyarch/out
        overwrite: true
