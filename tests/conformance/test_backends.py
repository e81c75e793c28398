from dea.testing import conformance
from subjects import all_subjects

TestConformance = conformance(*all_subjects())
