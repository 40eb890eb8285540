import pytest
from purereg_fsum import FsumBackend

from purereg.conformance import cases


@pytest.mark.parametrize("case", cases(), ids=str)
def test_conforms(case):
    case.check(FsumBackend())
