#!/bin/bash
# Fails if the includes between the product's directories form a cycle, if src includes anything under
# dag/runtime, or if the product includes anything of its tests.
#
#     scripts/check-layers.sh [ROOT]
set -u
cd "${1:-$(dirname "$0")/..}" || exit 2

# A line for each include of one of the tree's own files: FILE INCLUDED.
list_includes() {
    local file name path
    grep -rE '^\s*#\s*include\s*["<]' include src dag kernels |
        sed -E 's/^([^:]*):[^"<]*["<]([^">]*).*/\1 \2/' | while read -r file name; do
        for path in "${file%/*}/$name" "$name" "include/$name"; do
            [[ -f $path ]] || continue
            [[ $path == *..* ]] && path=$(realpath --relative-to=. "$path")
            echo "$file $path" && break
        done
    done
}

all=$(list_includes) status=0

forbid_include() {
    grep -E "$1" <<<"$all" | sed "s/ / includes /; s|\$|: $2|" | grep . >&2 && status=1
}
forbid_include '^src/[^ ]* dag/runtime/' 'src may use only the interface of the runtime'
forbid_include ' (testing|timing)/' 'the product may not use its tests'

# tsort lists the directories of each cycle.
if ! cycles=$(sed -E 's|/[^/ ]* | |; s|/[^/ ]*$||' <<<"$all" | sort -u | tsort 2>&1 >/dev/null); then
    sed 's/^tsort: -: .*/These directories include one another:/; s/^tsort:/   /' <<<"$cycles" >&2
    status=1
fi
exit $status
