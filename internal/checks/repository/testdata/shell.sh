# TestShellCommandsWork sources this before a page's commands, which run in a scratch folder.
set -euo pipefail
shopt -s inherit_errexit 2>/dev/null || true
trap 'echo "failed: $BASH_COMMAND" >&2' ERR

# An error status from a service fails the page.
curl() { command curl --fail-with-body --no-progress-meter --noproxy '*' "$@"; }

go() {
  case $1 in
  run) "$BINARIES/${2##*/}" "${@:3}" ;; # the test has built it
  test) command go test -C "$CHECKOUT" -n "${@:2}" 2>plan.txt || { tail plan.txt && false; } ;; # plans, and runs nothing
  *) command go "$@" ;;
  esac
}

scripts/servers() { [ "$1" = run ] && "${@:2}"; }

# These take minutes. .ci/run runs each of them, or a short form of it.
run_by_ci() { [ -x "$CHECKOUT/$1" ] && grep -qF "$*" "$CHECKOUT/.ci/run"; }
scripts/test() { run_by_ci scripts/test "$@"; }
scripts/faults() { run_by_ci scripts/faults "$@"; }
scripts/bench() { run_by_ci scripts/bench "$@" && echo 'BenchmarkSample/impl=gathuni 1 1 ns/op' >bench.txt; }
