#!/usr/bin/env bash
# Unpacks Debian packages, and all that they need, into a folder: debian.sh ARCHITECTURE FOLDER PACKAGE...
# With lists of its own, apt needs no privileges and leaves the system alone.
set -euo pipefail
architecture=$1 folder=$2
shift 2

keyring=/usr/share/keyrings/debian-archive-keyring.gpg
# shellcheck disable=SC2016
mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$' || true)}
if [ -z "$mirror" ] || [ ! -f $keyring ]; then
  echo "error: this needs apt, debian-archive-keyring and, away from Debian, a mirror's URL in DEBIAN_MIRROR" >&2
  exit 1
fi

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state"/{lists,archives}/partial "$folder"
touch "$state/status"
echo "deb [signed-by=$keyring] $mirror trixie main" > "$state/sources.list"
apt=(apt-get -qq -oAPT::Architecture="$architecture" -oAPT::Architectures="$architecture"
  -oAPT::Sandbox::User="$(id -un)" -oAcquire::Languages=none -oAcquire::Retries=3
  -oDir::State="$state" -oDir::State::status="$state/status" -oDir::Cache="$state"
  -oDir::Etc::sourcelist="$state/sources.list" -oDir::Etc::sourceparts=/dev/null -oDebug::NoLocking=true)
"${apt[@]}" update --error-on=any
"${apt[@]}" install --download-only --no-install-recommends "$@"
for package in "$state"/archives/*.deb; do dpkg-deb --extract "$package" "$folder"; done
ln -s usr/lib "$folder/lib"
