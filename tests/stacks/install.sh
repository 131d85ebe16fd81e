#!/usr/bin/env bash
# install.sh NAME: installs the peer NAME of bench/peers, unless it is there, and prints its folder.
# That holds venv/ and, for programs from conda-forge, conda/.
set -euo pipefail
cd "$(dirname "$0")/../../bench"
exec /usr/bin/python3 -B -c '
import importlib, sys
module = {"inspect-ai": "peer_inspect", "harbor": "peer_harbor", "nemo-gym": "peer_gym"}[sys.argv[1]]
package = importlib.import_module(module).PACKAGE
package.install()
print(package.root)' "$1"
