import type { Schemas } from '@/api/client'
import type { Tone } from '@/ui/tone'

export type Pair = Schemas['ReviewPair']
export type Column = Schemas['ReviewColumn']
export type Settings = Schemas['ReviewSettings']
export type Statistics = Schemas['ReviewStatistics']
export type Counts = Schemas['PairCounts']
export type Decision = Schemas['ReviewDecision']
export type Outcome = Schemas['PairOutcome']
export type Answer = Exclude<Schemas['Verdict'], 'undone'>

export const OUTCOMES: Outcome[] = ['same', 'different', 'unsure', 'disputed']

export const TONES: Record<Outcome | 'undone', Tone> = {
  same: 'good',
  different: 'bad',
  unsure: 'warning',
  disputed: 'accent',
  undone: 'neutral',
}

export function decidedIn(counts: Counts): number {
  return OUTCOMES.reduce((sum, outcome) => sum + counts[outcome], 0)
}
