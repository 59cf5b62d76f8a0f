import type { Schemas } from '@/api/client'

export type MatchSummary = Schemas['MatchSummary']

/** The counts of a run's last `link` or `dedupe` step, if it has one. */
export function matchSummary(report?: Schemas['RunReport'] | null): MatchSummary | undefined {
  const details = report?.steps.map((step) => step.details as Partial<MatchSummary> | null)
  return details?.findLast((counts): counts is MatchSummary => counts?.doubtful !== undefined)
}
