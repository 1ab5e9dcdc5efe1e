"""The default Great Expectations suites, installed as `lungsig.expectations`."""
