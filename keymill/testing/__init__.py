"""The tests that every method passes, for the authors of methods. It needs the extra `conformance`."""

import pytest

pytest.register_assert_rewrite("keymill.testing.conformance")

from keymill.testing.conformance import Conformance  # noqa: E402

__all__ = ["Conformance"]
