# What the scripts here share. They source it from the repository's root.

cache=${XDG_CACHE_HOME:-$HOME/.cache}
export PATH=$PATH:/usr/sbin

step() {
    local began=$SECONDS
    printf '\n== %s\n' "$*"
    "$@"
    printf '== %d s for %s\n' $((SECONDS - began)) "$*"
}

# Starts a step in the background. `finish` waits for all such, shows their output, and fails if one has.
beside() {
    local log
    log=$(mktemp)
    # In a process group of its own, so that a failure elsewhere ends all that it has started.
    set -m
    step "$@" &>"$log" </dev/null &
    set +m
    besides+=("$! $log")
    trap 'for job in "${besides[@]}"; do kill -- "-${job% *}" 2>/dev/null || true; done' EXIT
}

finish() {
    local job status=0
    for job in "${besides[@]}"; do
        wait "${job% *}" || status=$?
        cat "${job#* }"
        rm "${job#* }"
    done
    besides=()
    return $status
}

install_from_debian() {
    local root=
    [ "$(id -u)" = 0 ] || root=sudo
    $root apt-get -o Acquire::Retries=3 update -qq
    $root env DEBIAN_FRONTEND=noninteractive apt-get -o Acquire::Retries=3 install -qq --no-install-recommends "$@"
}

has() { command -v "$1" >/dev/null; }

# Installs each of these that is missing, or fails.
need() {
    local tool
    for tool; do
        case $tool in
        chromium) has "${CHROMIUM:-chromium}" || install_from_debian chromium fonts-dejavu-core ;;
        firefox) has "${FIREFOX:-firefox}" || has firefox-esr || install_from_debian firefox-esr fonts-dejavu-core ;;
        ip) has ip || install_from_debian iproute2 ;;
        nft) has nft || install_from_debian nftables ;;
        certutil) has certutil || install_from_debian libnss3-tools ;;
        postgresql)
            { has initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; } && has psql ||
                install_from_debian postgresql postgresql-client
            ;;
        node_modules)
            has npm || install_from_debian nodejs npm
            [ net/clients/web/node_modules/.package-lock.json -nt net/clients/web/package-lock.json ] ||
                npm --prefix net/clients/web ci --no-audit --no-fund
            ;;
        jsonschema)
            python3 -c 'import jsonschema' 2>/dev/null && continue
            # Debian's package would not serve a python3 that is not Debian's.
            python3 -c 'import ensurepip' 2>/dev/null || install_from_debian python3-venv
            python3 -m venv "$cache/throng-python"
            "$cache/throng-python/bin/pip" install --quiet 'jsonschema>=4,<5'
            PATH=$cache/throng-python/bin:$PATH
            ;;
        dotnet)
            has dotnet && continue
            # Debian has no .NET.
            has micromamba || { echo "install the .NET 10 SDK, or micromamba" >&2 && exit 1; }
            [ -x "$cache/throng-dotnet/lib/dotnet/dotnet" ] ||
                micromamba create -q -y -p "$cache/throng-dotnet" -c conda-forge 'dotnet-sdk=10'
            PATH=$cache/throng-dotnet/lib/dotnet:$PATH
            ;;
        rust-src)
            rust_src=$(rustc --print sysroot)/lib/rustlib/src/rust/library
            [ -d "$rust_src" ] && continue
            has micromamba || { echo "run \`rustup component add rust-src\`, or install micromamba" >&2 && exit 1; }
            local version
            version=$(rustc --version | cut -d' ' -f2)
            rust_src=$cache/throng-rust-src-$version/lib/rustlib/src/rust/library
            [ -d "$rust_src" ] ||
                micromamba create -q -y -p "$cache/throng-rust-src-$version" -c conda-forge "rust-src=$version"
            ;;
        *) has "$tool" || install_from_debian "$tool" ;;
        esac
    done
}

# Unless THRONG names a server's binary, from the repository's root, this builds the tests' own and names that.
need_server() {
    [ -z "${THRONG:-}" ] || return 0
    # With the tests' features, so that this adds nothing to the build of `cargo test --workspace`.
    cargo build --workspace --locked --bins --tests
    export THRONG=${CARGO_TARGET_DIR:-target}/debug/throng
}
