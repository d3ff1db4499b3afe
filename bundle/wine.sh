#!/usr/bin/env bash
# Run Python's Windows build under Wine, with the libraries of .venv: bundle/wine.sh -m pytest
# The first call sets it up in build/wine. It needs micromamba and these Debian packages:
# wine wine64 binutils-mingw-w64-x86-64 xvfb
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
home=$root/build/wine
python=$home/python
wine=/usr/lib/wine/wine64
export WINEPREFIX=$home/prefix WINEDEBUG=-all
export WINEDLLOVERRIDES='ucrtbase=n,b;msvcp140=n,b;vcruntime140=n,b' KMP_AFFINITY=disabled
# Qt's native platform needs a WinRT class that Wine 8 lacks, and this one brings no fonts.
export WINEQT_QPA_PLATFORM=offscreen WINEQT_QPA_FONTDIR=Z:/usr/share/fonts/truetype/dejavu

set_up() {
    rm -rf "$home" && mkdir -p "$home"
    xvfb-run -a "$wine" winecfg -v win10
    micromamba create --yes --quiet --prefix "$python" --channel conda-forge --platform win-64 python=3.11
    # Later Qt needs Windows' own ICU. Without --no-deps, pip asks for Linux's CUDA packages.
    "$root/.venv/bin/pip" list --format freeze --exclude-editable |
        sed -E 's/\+cpu$//; s/^(PySide6.Essentials|shiboken6)==.*/\1==6.8.3/' >"$home/libraries.txt"
    "$root/.venv/bin/pip" install --quiet --no-deps --platform win_amd64 --python-version 3.11 \
        --only-binary :all: --target "$python/Lib/site-packages" \
        --requirement "$home/libraries.txt" colorama pefile pywin32-ctypes tzdata
    # Rust extensions need a library that Wine 8 lacks.
    printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$home/random.def"
    x86_64-w64-mingw32-ld --shared -e 0 "$home/random.def" \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
    touch "$home/ready"
}

[ "$home/ready" -nt "$root/.venv/.ready" ] || set_up
"$root/.venv/bin/pip" install --quiet --no-deps --upgrade --target "$python/Lib/site-packages" "$root"
export WINEPATH="Z:$python;Z:$python/Library/bin"
true | "$wine" "$python/python.exe" -P "$@" 2>&1 | cat # the standard streams must be pipes
