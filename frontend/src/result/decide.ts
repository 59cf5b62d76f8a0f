import { api, call, type Schemas } from '@/api/client'

export type Pair = Schemas['MatchPair']

/** `version` is the one that came with the pair. The result follows as soon as this has answered. */
export async function decide(recipe: string, version: string, pair: Pair, verdict: Schemas['Verdict']): Promise<void> {
  const body = { version, row: pair.row, hit: pair.hit, verdict }
  await call(api.POST('/matches/{recipe}/decisions', { params: { path: { recipe } }, body }))
}
