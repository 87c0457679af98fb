name: ringtest
description: Phones a voice agent, and fails the job unless it passes.
branding: {icon: phone-call, color: green}

inputs:
  scenarios: {description: "Files, folders or names, one on each line", required: true}
  target: {description: "A target's name. With no server, a URL works too.", required: true}
  server: {description: "The URL of a ringtest service. With none, the calls are placed from the runner."}
  token: {description: The service's RINGTEST_API_TOKEN}
  thresholds: {description: "Rules for the whole run, one on each line"}
  vars: {description: "NAME=VALUE, one on each line"}
  repeat: {description: Calls for each scenario, default: "1"}
  concurrency: {description: Calls at once, default: "1"}
  baseline: {description: The folder of an earlier run}
  config: {description: "The config file, if it is not ./ringtest.yaml"}
  out: {description: "The folder for result.json, junit.xml and the recordings", default: ringtest-results}

outputs:
  verdict:
    description: pass, fail, error or inconclusive
    value: ${{ steps.call.outputs.verdict }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with: {python-version: "3.11", update-environment: false}
    - name: Install ringtest
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/ringtest"
        "$RUNNER_TEMP/ringtest/bin/pip" install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
    - id: call
      name: Place the calls
      shell: bash
      # Inputs reach the script as variables, so that none is ever read as a command.
      env:
        SCENARIOS: ${{ inputs.scenarios }}
        TARGET: ${{ inputs.target }}
        SERVER: ${{ inputs.server }}
        RINGTEST_API_TOKEN: ${{ inputs.token }}
        THRESHOLDS: ${{ inputs.thresholds }}
        VARS: ${{ inputs.vars }}
        REPEAT: ${{ inputs.repeat }}
        CONCURRENCY: ${{ inputs.concurrency }}
        BASELINE: ${{ inputs.baseline }}
        CONFIG: ${{ inputs.config }}
        OUT: ${{ inputs.out }}
      run: exec bash "$GITHUB_ACTION_PATH/deploy/github-action.sh" "$RUNNER_TEMP/ringtest/bin"
