#!/bin/sh
# Make .venv and install the tested set into it. `make` calls this.
set -eu

# The tested set has no builds for a later Python. Keep this in step with pyproject.toml.
version=$("$PYTHON" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
case $version in
3.11 | 3.12 | 3.13) ;;
*)
    echo "$PYTHON is Python $version, but this needs 3.11, 3.12 or 3.13: make PYTHON=python3.11" >&2
    exit 2
    ;;
esac
[ -x .venv/bin/pip ] || "$PYTHON" -m venv .venv
echo "Installing into .venv; this takes a few minutes."

# On Linux the usual torch brings several gigabytes of CUDA libraries.
if [ -n "$TORCH_INDEX" ] && [ "$(uname -s)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then
    .venv/bin/pip install --quiet --no-compile --no-deps --retries 0 --timeout 20 --index-url "$TORCH_INDEX" \
        --constraint constraints.txt torch 2>/dev/null ||
        echo "No CPU build of torch came from $TORCH_INDEX; taking pip's usual one."
fi
# torch comes through pip, which knows the user's own index. uv takes a fifth of pip's time for
# the rest, but not from every network.
.venv/bin/pip install --quiet --no-compile --no-deps --constraint constraints.txt torch uv
set -- --quiet --constraint constraints.txt --editable ".${EXTRAS:-}"
.venv/bin/uv pip install --python .venv/bin/python "$@" || .venv/bin/pip install --no-compile "$@"
# Or the first command would compile them, on one core. Some files aren't meant to compile.
[ -n "${COMPILE_ON_IMPORT:-}" ] ||
    .venv/bin/python -m compileall -qq -j 0 -x /tests/ .venv/lib c4league training serving >/dev/null 2>&1 || true
