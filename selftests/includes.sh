#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Fail if includes form a cycle between files, or between folders of which neither
# holds the other. A .c file and its header count as one.
set -euo pipefail

cd "$(dirname "$0")/.."

# Lines of "FILE HEADER".
edges() {
	local file header folder

	grep -rHo --include='*.[ch]' '^#include "[^"]*' kmod tools | sed 's/:#include "/ /' |
		while read -r file header; do
			for folder in "${file%/*}" "${file%%/*}"/{.,arch/x86,ktracectl,lib}; do
				[ ! -e "$folder/$header" ] || break
			done
			echo "${file%.?} $folder/${header%.?}"
		done | sed 's|/\./|/|'
}

all=$(edges)
tsort <<< "$all" > /dev/null
sed -E 's|/[^/ ]*( \|$)|/\1|g' <<< "$all" | awk 'index($1, $2) != 1 && index($2, $1) != 1' |
	tsort > /dev/null
