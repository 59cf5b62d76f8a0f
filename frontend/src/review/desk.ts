// What the views of one review share: its settings, the chosen pairs, and the making and undoing of decisions.
import { computed, type ComputedRef, inject, type InjectionKey, provide, type Ref, ref, shallowRef, watch } from 'vue'

import { api, call, type Schemas } from '@/api/client'
import { useResource } from '@/api/resource'
import { account, can } from '@/session/session'
import { useSettled } from '@/ui/settled'
import { findDataset } from '@/workspace/overview'

import { type Outbox, outboxOf } from './outbox'
import type { Answer, Column, Decision, Pair, Settings, Statistics } from './types'

const TYPING_PAUSE_MS = 200
const STATISTICS_EVERY_MS = 15_000
const MOST_UNDOS = 200

export type Selection = Required<Schemas['PairSelection']>

/** One action of the reviewer's. Its pairs are as they were before it. */
export interface Move {
  pairs: Pair[]
  answer: Answer
}

export interface Desk {
  params: { path: { dataset: string } }
  settings: Settings
  /** The columns that are displayed. */
  columns: Column[]
  answers: Answer[]
  canDecide: boolean
  canEdit: boolean
  statistics: ComputedRef<Statistics>
  refreshStatistics: () => void
  /** As it is being typed. */
  draft: Ref<Selection>
  selection: Ref<Selection>
  isFiltered: ComputedRef<boolean>
  clearFilters: () => void
  outbox: Outbox
  /** Latest first. */
  moves: Ref<Move[]>
  decide: (pairs: Pair[], answer: Answer) => void
  withdraw: (pair: Pair) => void
  undo: () => Move | undefined
}

const DESK: InjectionKey<Desk> = Symbol()

export function ownVote(pair: Pair): Schemas['Vote'] | undefined {
  return pair.votes.find((vote) => vote.reviewer === account.value?.name)
}

export function provideDesk(dataset: string, screen: Schemas['ReviewScreen']): Desk {
  const { settings } = screen
  const params = { path: { dataset } }
  const project = findDataset(dataset)?.project
  const canEdit = can('editor', project)
  const outbox = outboxOf(account.value?.name ?? '', dataset)

  const load = (signal: AbortSignal): Promise<Statistics> =>
    call(api.GET('/datasets/{dataset}/review/statistics', { params, signal }))
  const statistics = useResource(load, { poll: () => STATISTICS_EVERY_MS })
  watch(
    useSettled(() => outbox.delivered, TYPING_PAUSE_MS),
    statistics.reload,
  )

  const unfiltered = (): Omit<Selection, 'order'> => ({
    threshold: null,
    search: '',
    filters: {},
    min_score: null,
    max_score: null,
  })
  const draft = ref<Selection>({ order: settings.scores ? 'doubt' : 'random', ...unfiltered() })
  const written = useSettled(() => JSON.stringify(draft.value), TYPING_PAUSE_MS)
  const selection = computed(() => JSON.parse(written.value) as Selection)
  const isFiltered = computed(() => {
    const { search, filters, min_score, max_score, threshold } = draft.value
    return [search, ...Object.values(filters), min_score, max_score, threshold].some((value) => (value ?? '') !== '')
  })

  const moves = shallowRef<Move[]>([])
  const send = (pairs: Pair[], decisions: Decision[]): void =>
    outbox.send(
      pairs.map(({ id }) => id),
      decisions,
    )
  const withdrawal = ({ key }: Pair): Decision => ({ key, verdict: 'undone' })

  const desk: Desk = {
    params,
    settings,
    columns: settings.columns.filter((column) => column.display),
    answers: settings.actions.action.indecision_display ? ['same', 'different', 'unsure'] : ['same', 'different'],
    canDecide: settings.actions.display && can('reviewer', project),
    canEdit,
    statistics: computed(() => statistics.data ?? screen.statistics),
    refreshStatistics: statistics.reload,
    draft,
    selection,
    isFiltered,
    clearFilters: () => Object.assign(draft.value, unfiltered()),
    outbox,
    moves,
    decide(pairs, answer) {
      const via = pairs.length > 1 ? 'similar' : 'pair'
      const settles = (pair: Pair): boolean => canEdit && pair.outcome === 'disputed'
      send(
        pairs,
        pairs.map((pair) => ({ key: pair.key, verdict: answer, via, settles: settles(pair) })),
      )
      moves.value = [{ pairs, answer }, ...moves.value.slice(0, MOST_UNDOS)]
    },
    withdraw(pair) {
      send([pair], [withdrawal(pair)])
      moves.value = moves.value.filter(({ pairs }) => pairs.length > 1 || pairs[0]?.id !== pair.id)
    },
    undo() {
      const [move, ...earlier] = moves.value
      const restore = (pair: Pair): Decision[] => {
        const vote = ownVote(pair)
        return [withdrawal(pair), ...(vote ? [{ key: pair.key, verdict: vote.verdict, settles: vote.settles }] : [])]
      }
      if (move) send(move.pairs, move.pairs.flatMap(restore))
      moves.value = earlier
      return move
    },
  }
  provide(DESK, desk)
  return desk
}

export function useDesk(): Desk {
  return inject(DESK) as Desk
}
