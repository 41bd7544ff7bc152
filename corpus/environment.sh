# shellcheck shell=bash
# Sourced with a requirements file as its argument. Puts a Python that has those packages on the PATH.
corpus=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=${CARGO_TARGET_DIR:-$corpus/../target}/corpus-venv

if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    echo "error: the experiment needs python3, version 3.11 or later" >&2
    exit 2
fi
if ! cat "$corpus"/requirements*.txt | cmp -s - "$venv/installed-$1"; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$corpus/$1"
    cat "$corpus"/requirements*.txt >"$venv/installed-$1"
fi
export PATH=$venv/bin:$PATH PYTHONPATH=$corpus PYTHONPYCACHEPREFIX=$venv/pycache
