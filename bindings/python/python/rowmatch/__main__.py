"""The `rowmatch` command. It shares the package's native code, so the wheel holds that once."""

import signal
import sys

from ._native import run_command


def main() -> int:
    # Python's own handler would act on Ctrl-C only after the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(["rowmatch", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
