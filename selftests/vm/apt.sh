# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Download from a Debian suite that need not be this machine's. apt keeps its state for
# that in .build/apt and uses this machine's mirror; /etc/apt stays as it is.

# mirror LABEL
mirror() {
	env -u APT_CONFIG apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p | grep .
}

# sources_list SUITE
sources_list() {
	local deb='deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]' main security

	main=$(mirror Debian) || {
		echo "apt knows no Debian archive: this needs Debian 12 or 13, and 'apt-get update'" >&2
		return 1
	}
	echo "$deb $main $1 main"
	case $1 in
	bookworm)
		security=$(mirror Debian-Security) || security=${main%/}-security
		echo "$deb $security $1-security main" ;;
	trixie)	echo "$deb $main $1-backports main" ;;
	esac
}

# use_suite SUITE [ARCHITECTURE]: from here on, apt sees that suite, with nothing installed.
use_suite() {
	local state architecture=${2:-amd64}

	state=$(realpath -m "$(dirname "${BASH_SOURCE[0]}")/../../.build/apt/$1${2:+-$2}")
	mkdir -p "$state/lists/partial" "$state/cache" "$state/none"
	# make runs several of us at once.
	exec 8> "$state/lock"
	flock 8
	sources_list "$1" > "$state/sources.list"
	cat > "$state/apt.conf" <<-END
		Dir::State::lists "$state/lists";
		Dir::State::status "/dev/null";
		Dir::Cache "$state/cache";
		Dir::Etc::sourcelist "$state/sources.list";
		Dir::Etc::sourceparts "$state/none";
		Dir::Etc::preferencesparts "$state/none";
		APT::Architecture "$architecture";
		APT::Architectures { "$architecture"; };
		Debug::NoLocking "true";
		Acquire::Languages "none";
		APT::Install-Recommends "false";
		APT::Sandbox::User "root";
	END
	export APT_CONFIG=$state/apt.conf
	apt-get -qq update
}

# depends PACKAGE REGEX: those of its dependencies that match
depends() {
	apt-cache depends "$1" 2> /dev/null | awk -v want="$2" '$1 == "Depends:" && $2 ~ want { print $2 }'
}

# with_dependencies PACKAGE...
with_dependencies() {
	apt-get -s install "$@" | awk '$1 == "Inst" { print $2 }'
}
