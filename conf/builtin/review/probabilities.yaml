# Merged over the defaults when the score is the `match_probability` of `link` or `dedupe`.
scores:
  column: match_probability
  range: [0, 1]
  colors: {success: 0.99, info: 0.5, warning: 0.05, danger: 0}
  statisticsInterval: 0.05
  preComputed: {decision: 0.5, indecision: [0.2, 0.8]}
