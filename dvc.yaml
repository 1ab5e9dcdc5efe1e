stages:
  run:
    cmd: lungsig run
    deps:
      - data
      - expectations
    params:
      - params.yaml:
    metrics:
      - reports/metrics.json:
          cache: false
