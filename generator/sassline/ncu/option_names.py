"""The options of ncu 2023.2 to 2026.1, by their long names. A test holds them to each version's `--help`."""


def _named(text: str) -> frozenset[str]:
    return frozenset(f"--{name}" for name in text.split())


SWITCHES = _named("""
    call-stack csv details-all disable-extra-suffixes disable-pm-warp-sampling disable-profiler-start-stop
    force-overwrite forward-signals help list-chips list-metrics list-rules list-sections list-sets
    lockstep-kernel-launch null-stdin nvtx open-in-ui print-fp print-metric-attribution print-rule-details
    query-metrics quiet section-folder-restore support-32bit verbose version
""")
REPEATABLE = _named("""
    call-stack-type lockstep-nvtx-exclude lockstep-nvtx-include native-exclude native-include nvtx-exclude nvtx-include
    preload-library python-exclude python-include range-filter rule section section-folder section-folder-recursive
""")
_ONE_VALUE = _named("""
    app-replay-buffer app-replay-match app-replay-mode apply-rules cache-control check-exit-code chips clock-control
    communicator communicator-shmem-num-peers communicator-tcp-hostname communicator-tcp-num-peers
    communicator-tcp-port config-file config-file-path devices export filter-mode graph-profiling hostname import
    import-sass import-source injection-path-32 injection-path-64 kernel-id kernel-name kernel-name-base kill
    launch-count launch-skip launch-skip-before-match log-file max-connections metric-distribution-groups metrics mode
    mps mps-num-clients mps-timeout nvtx-push-pop-scope page pipeline-boost-state pm-sampling-buffer-size
    pm-sampling-interval pm-sampling-max-passes port print-details print-kernel-base print-metric-instances
    print-metric-name print-nvtx-rename print-source print-summary print-units profile-from-start
    query-metrics-collection query-metrics-mode range-replay-options rename-kernels rename-kernels-export
    rename-kernels-path replay-mode resolve-source-file sampling-buffer-size sampling-interval sampling-max-passes set
    source-folders target-processes target-processes-filter warp-samples-per-interval warp-sampling-buffer-size
    warp-sampling-interval warp-sampling-max-passes
""")
ALL = SWITCHES | REPEATABLE | _ONE_VALUE
SHORT = {
    "-c": "--launch-count",
    "-f": "--force-overwrite",
    "-h": "--help",
    "-i": "--import",
    "-k": "--kernel-name",
    "-o": "--export",
    "-p": "--port",
    "-s": "--launch-skip",
    "-v": "--version",
}


def meanings(typed: str) -> list[str]:
    """The options that this may name. ncu takes any start of a long name that only one option has."""
    name = SHORT.get(typed, typed)
    return [name] if name in ALL else [known for known in ALL if known.startswith(name)]


def in_full(typed: str) -> str:
    """A name that is unknown or ambiguous stays as typed, for ncu to judge."""
    return names[0] if len(names := meanings(typed)) == 1 else typed
