#!/usr/bin/env bash
# The first script of action.yml. It makes a virtual environment, and a file of variables that each later step reads.
# Nothing goes to GITHUB_ENV or GITHUB_PATH, so the job's own steps keep their Python.
set -euo pipefail

if [[ $CACHE != true && $CACHE != false ]]; then
  echo 'The input "cache" must be true or false.' >&2
  exit 2
fi

# An earlier use in this job may have left speech here that must not reach the cache.
folder=$RUNNER_TEMP/ringtest-action
rm -rf "$folder"
mkdir "$folder"
set_variable() {
  export "$1=$2"
  printf 'export %s=%q\n' "$1" "$2" >>"$folder/variables"
}

# setup-python's builds look for libpython under /opt/hostedtoolcache, and a self-hosted runner unpacks them elsewhere.
set_variable LD_LIBRARY_PATH "${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
set_variable ringtest_bin "$folder/venv/bin"
"$PYTHON" -I -m venv --without-pip "$folder/venv"
key=$("$folder/venv/bin/python" -I "$GITHUB_ACTION_PATH/deploy/install.py" key "$EXTRAS")
printf '%s\n' "folder=$folder" "key=$key" >>"$GITHUB_OUTPUT"

# A service has its own models. So may the runner, which may have no way to download them again.
if [[ $CACHE == false || $SERVER == *[![:space:]]* ]]; then
  exit 0
elif [[ -n ${RINGTEST_CACHE:-}${HF_HUB_CACHE:-}${HF_HOME:-} || -d ${XDG_CACHE_HOME:-${HOME:-}/.cache}/ringtest ]]; then
  echo "This runner has its own folders for models and speech, so the Action does not cache those."
else
  set_variable HF_HUB_CACHE "$folder/models"
  set_variable RINGTEST_CACHE "$folder/speech"
  echo "caches-speech=true" >>"$GITHUB_OUTPUT"
fi
