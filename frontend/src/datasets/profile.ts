import { api, call, type Schemas } from '@/api/client'

import type { Source } from './rows'

export function loadProfile(source: Source, signal: AbortSignal): Promise<Schemas['TableProfile']> {
  return call(api.POST('/profile', { body: { source }, signal }))
}
