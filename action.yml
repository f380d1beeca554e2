name: vks-cmp gate
description: Says what a pull request does to the nodes of your VKS Clusters, and fails unless that is harmless or approved.
inputs:
  image:
    description: An image that you built from vks-cmp's Dockerfile. Without one, the action builds the programs from source.
    default: ""
  flags:
    description: More flags for the gate, one to a line, each as --name=value.
    default: ""
  comment:
    description: Whether to keep the report in one comment on the pull request.
    default: "true"
runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      env:
        TOKEN: ${{ github.token }}
      run: '"$GITHUB_ACTION_PATH/scripts/github" prepare'

    - id: tools
      if: inputs.image == '' && steps.prepare.outputs.restore == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/vks-cmp/tools
        key: vks-cmp-tools-${{ runner.os }}-${{ runner.arch }}-${{ steps.prepare.outputs.version }}
    - if: inputs.image == '' && steps.tools.outputs.cache-hit != 'true'
      uses: actions/setup-go@v5
      with:
        go-version: 1.26.x
        cache: false
    - id: install
      if: inputs.image == '' && steps.tools.outputs.cache-hit != 'true'
      shell: bash
      env:
        VERSION: ${{ steps.prepare.outputs.version }}
      run: '"$GITHUB_ACTION_PATH/scripts/install" "$RUNNER_TEMP/vks-cmp/tools" "$VERSION"'
    # Only a push saves, so that nothing which a pull request made is ever restored.
    - if: github.event_name == 'push' && steps.install.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/vks-cmp/tools
        key: vks-cmp-tools-${{ runner.os }}-${{ runner.arch }}-${{ steps.prepare.outputs.version }}

    - if: steps.prepare.outputs.restore == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/vks-cmp/cache
        key: vks-cmp-renderings-${{ github.sha }}-${{ github.run_id }}
        restore-keys: vks-cmp-renderings-
    # This step reads the pull request's files, so it gets no token.
    - id: gate
      shell: bash
      env:
        IMAGE: ${{ inputs.image }}
        FLAGS: ${{ inputs.flags }}
      run: '"$GITHUB_ACTION_PATH/scripts/github" gate'
    - if: github.event_name == 'push'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/vks-cmp/cache
        key: vks-cmp-renderings-${{ github.sha }}-${{ github.run_id }}

    - id: comment
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.state == 'open' }}
      shell: bash
      env:
        TOKEN: ${{ github.token }}
        PULL: ${{ github.event.pull_request.number }}
      run: '"$GITHUB_ACTION_PATH/scripts/github" comment'
