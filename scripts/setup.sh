# Sourced by demo and test. `set_up NAME [EXTRAS]` installs the checkout into .venv and puts that on PATH.
set_up() {
    venv=$root/.venv
    [ -x "$venv/bin/python" ] || "${PYTHON:-python3}" -m venv "$venv"
    stamp=$venv/installed-$1
    if ! cmp -s "$root/pyproject.toml" "$stamp"; then
        echo "Installing into $venv" >&2
        "$venv/bin/python" -m ensurepip >/dev/null
        "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --editable "$root${2:-}" >&2
        cp "$root/pyproject.toml" "$stamp"
    fi
    PATH=$venv/bin:$PATH
}
