"""usage: run.py MODULE[.CLASS]...

Runs tests for CTest. A skip exits with 77, or fails if RULECOV_NO_SKIPS is 1.
"""

import os
import sys
import unittest

result = unittest.main(module=None, verbosity=2, exit=False).result
if not result.wasSuccessful():
    sys.exit(1)
if result.skipped and os.environ.get("RULECOV_NO_SKIPS") == "1":
    sys.exit("RULECOV_NO_SKIPS=1 forbids skipping; cmake/deploy-tools.sh installs the programs")
if result.skipped:
    sys.exit(77)
if result.testsRun == 0:
    sys.exit("no test ran")
