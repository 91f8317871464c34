#!/bin/sh
# Servers and git versions from conda-forge. Usage: conda.sh DIR
set -eu
programs=$1
create() {
    folder=$programs/$1 program=$2
    shift 2
    [ -x "$folder/bin/$program" ] || micromamba create -y -q -p "$folder" -c conda-forge "$@"
}
create conda gitea gitea restic actionlint
create git-old git git=2.34
create git-new git git
