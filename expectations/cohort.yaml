# One row: `patients`, `events` (empty without outcomes) and, with expression, `matched_share`.
expectations:
  - type: expect_column_values_to_be_between
    kwargs: {column: patients, min_value: 10}
    meta:
      problem: There are too few patients.
      remedy: A cohort needs at least 10.

  - type: expect_column_values_to_be_between
    kwargs: {column: events, min_value: 10}
    meta:
      problem: There are too few events.
      remedy: A cohort with outcomes needs at least 10; check that 1 codes the event.

  - type: expect_column_values_to_be_between
    kwargs: {column: matched_share, min_value: 0.9}
    meta:
      optional: true
      problem: The ids of the clinical and expression tables don't match.
      remedy: Spell each patient's id the same way in both.
