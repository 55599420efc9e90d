"""Run a command, and print what it cost as the last line.

A child's peak memory starts at its parent's, so the parent must be this small process, and not the benchmark.
"""

import resource
import subprocess
import sys

if __name__ == "__main__":
    status = subprocess.call(sys.argv[1:])
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"\n{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss // 1024} MB")
    sys.exit(status)
