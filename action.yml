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
  extras: {description: "ringtest's extras to install, such as daily, with commas between them"}
  plugins: {description: "Packages, URLs or folders for pip to install, one on each line"}
  cache: {description: "Whether to keep the install, the models and the speech in GitHub's cache", default: "true"}

outputs:
  verdict:
    description: pass, fail, error or inconclusive
    value: ${{ steps.call.outputs.verdict }}

# Inputs reach the scripts as variables, so that none is ever read as a command.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with: {python-version: "3.11", update-environment: false}
    - id: setup
      name: Make an environment
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
        CACHE: ${{ inputs.cache }}
        SERVER: ${{ inputs.server }}
      run: bash "$GITHUB_ACTION_PATH/deploy/github-action-setup.sh"

    - id: installed
      if: inputs.cache == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.setup.outputs.folder }}/venv
        key: ringtest-install-${{ steps.setup.outputs.key }}
    - name: Install ringtest
      if: steps.installed.outputs.cache-hit != 'true'
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        source "$RUNNER_TEMP/ringtest-action/variables"
        "$PYTHON" -I -m venv --clear "${ringtest_bin%/bin}"
        "$ringtest_bin/python" -I "$GITHUB_ACTION_PATH/deploy/install.py" ringtest "$EXTRAS"
    - if: inputs.cache == 'true' && steps.installed.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.setup.outputs.folder }}/venv
        key: ringtest-install-${{ steps.setup.outputs.key }}
    # After the save, since a plugin may be private, and may change under the same name.
    - name: Install the plugins
      if: inputs.plugins != ''
      shell: bash
      env:
        PLUGINS: ${{ inputs.plugins }}
      run: |
        source "$RUNNER_TEMP/ringtest-action/variables"
        "$ringtest_bin/python" -I "$GITHUB_ACTION_PATH/deploy/install.py" plugins "$PLUGINS"

    - id: keys
      name: Find the models and the speech that the calls need
      if: steps.setup.outputs.caches-speech == 'true'
      continue-on-error: true # the calls can do without a cache
      shell: bash
      env:
        SCENARIOS: ${{ inputs.scenarios }}
        TARGET: ${{ inputs.target }}
        VARS: ${{ inputs.vars }}
        CONFIG: ${{ inputs.config }}
      run: |
        source "$RUNNER_TEMP/ringtest-action/variables"
        "$ringtest_bin/python" -P "$GITHUB_ACTION_PATH/deploy/prefetch.py" --keys
    - id: models
      if: steps.keys.outputs.models != ''
      uses: actions/cache/restore@v5
      with:
        # Only the public ones: RINGTEST_WHISPER or a plugin may name a private repository.
        path: |
          ${{ steps.setup.outputs.folder }}/models/models--rhasspy--piper-voices
          ${{ steps.setup.outputs.folder }}/models/models--onnx-community--Kokoro-*
          ${{ steps.setup.outputs.folder }}/models/models--Systran--faster-whisper-*
          ${{ steps.setup.outputs.folder }}/models/models--openai--whisper-*
          ${{ steps.setup.outputs.folder }}/speech/whisper/openai--whisper-*
        key: ringtest-models-${{ steps.setup.outputs.key }}-${{ steps.keys.outputs.models }}
        restore-keys: ringtest-models-${{ steps.setup.outputs.key }}-
    - id: speech
      if: steps.keys.outputs.speech != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.setup.outputs.folder }}/speech/clips
        key: ringtest-speech-${{ steps.setup.outputs.key }}-${{ steps.keys.outputs.speech }}
        restore-keys: ringtest-speech-${{ steps.setup.outputs.key }}-
    - id: fetched
      name: Download the models, and render the speech
      if: steps.keys.outputs.speech != '' && (steps.models.outputs.cache-hit != 'true' || steps.speech.outputs.cache-hit != 'true')
      continue-on-error: true
      shell: bash
      env:
        SCENARIOS: ${{ inputs.scenarios }}
        TARGET: ${{ inputs.target }}
        VARS: ${{ inputs.vars }}
        CONFIG: ${{ inputs.config }}
      run: |
        source "$RUNNER_TEMP/ringtest-action/variables"
        "$ringtest_bin/python" -P "$GITHUB_ACTION_PATH/deploy/prefetch.py"
    - if: steps.fetched.outputs.models != '' && steps.models.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: |
          ${{ steps.setup.outputs.folder }}/models/models--rhasspy--piper-voices
          ${{ steps.setup.outputs.folder }}/models/models--onnx-community--Kokoro-*
          ${{ steps.setup.outputs.folder }}/models/models--Systran--faster-whisper-*
          ${{ steps.setup.outputs.folder }}/models/models--openai--whisper-*
          ${{ steps.setup.outputs.folder }}/speech/whisper/openai--whisper-*
        key: ${{ steps.models.outputs.cache-primary-key }}
    - if: steps.fetched.outputs.speech != '' && steps.speech.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.setup.outputs.folder }}/speech/clips
        key: ${{ steps.speech.outputs.cache-primary-key }}

    - id: call
      name: Place the calls
      shell: bash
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
      run: |
        source "$RUNNER_TEMP/ringtest-action/variables"
        exec bash "$GITHUB_ACTION_PATH/deploy/github-action.sh" "$ringtest_bin"
